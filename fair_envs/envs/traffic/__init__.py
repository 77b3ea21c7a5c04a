"""Traffic signals: the built-in junction on SUMO or its compiled twin, and users' own SUMO networks."""
