"""The built-in junction, on SUMO or its compiled twin."""
