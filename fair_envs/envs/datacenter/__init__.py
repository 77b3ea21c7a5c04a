"""Bandwidth control on a fat-tree, after Iroko (Ruffy, Przystupa and Beschastnikh 2019)."""
