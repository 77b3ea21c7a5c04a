"""Finite MDPs, whose fair optimum can be computed exactly."""
