"""The Matthew effect (Jiang and Lu 2019): whoever collects grows, and so collects more."""
