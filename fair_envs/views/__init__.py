"""The Gymnasium, vector and PettingZoo views of a `Dynamics`, and any env as a batch."""
