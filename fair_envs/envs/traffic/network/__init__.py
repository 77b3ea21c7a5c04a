"""Users' own SUMO networks, on SUMO or its compiled twin."""
