"""Agents that act on local observations."""
