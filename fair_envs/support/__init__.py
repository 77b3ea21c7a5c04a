"""Plumbing that every layer uses: files, text, options, compilation, workers and the canvas."""
