"""A compiled twin of any SUMO network: the same cars, lanes and rules of the road, for many envs at once."""

from fair_envs.envs.traffic.network.twin.simulator import Twin

__all__ = ["Twin"]
