"""Wrappers for any MO-Gymnasium env."""
