"""What builds and checks the manual. `conf.py` and the tests both use it."""
