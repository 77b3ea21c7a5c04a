"""Running policies, scoring them, and the optima to score them against."""
