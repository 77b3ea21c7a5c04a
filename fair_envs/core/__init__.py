"""Users, the `Dynamics` contract, random streams and registration."""
