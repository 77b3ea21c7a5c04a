"""Users, the batched `Dynamics` contract, and the views that turn a domain into environments."""
