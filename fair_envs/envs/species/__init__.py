"""Sea otters and northern abalone (Chadès, Curtis and Martin 2012)."""
