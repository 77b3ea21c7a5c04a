"""Job scheduling (Jiang and Lu 2019): agents on a grid share one resource."""
