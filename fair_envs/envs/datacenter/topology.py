"""A fat-tree, and the ports that a set of flows crosses."""

from functools import cached_property

import numpy as np
from scipy import sparse

LINK_BYTES_PER_SECOND = 1_250_000
BUFFER_BYTES = 400_000
STEP_SECONDS = 0.1
BUFFER_STEPS = BUFFER_BYTES / (LINK_BYTES_PER_SECOND * STEP_SECONDS)
"""A port's buffer in the unit that the simulators use: what a link carries in one step."""

TIERS = ("edge up", "aggregation up", "core down", "aggregation down", "edge down")
"""Each tier has as many ports as there are hosts, and a flow crosses the tiers in this order."""
MAX_K = 32
MAX_NEIGHBOURS = 16


class Fabric:
    """Flows (source, destination, core switch) on a k-ary fat-tree. The hosts that send are the users."""

    def __init__(self, k: int, flows: np.ndarray) -> None:
        self.k, self.flows = k, flows
        self.hosts = k**3 // 4
        self.ports = len(TIERS) * self.hosts
        self.senders, self.owners, counts = np.unique(flows[:, 0], return_inverse=True, return_counts=True)
        self.shares = 1 / counts[self.owners]
        """The part of its sender's rate that each flow gets."""
        self.paths = self._paths()
        """Each flow's port in every tier, or -1 where it turns back down before that tier."""

    def _paths(self) -> np.ndarray:
        half, (source, destination, core) = self.k // 2, self.flows.T
        aggregation, pod = core // half, half * half
        paths = np.column_stack(
            [
                source // half * half + aggregation,
                source // pod * pod + core,
                destination // pod * pod + core,
                destination // half * half + aggregation,
                destination,
            ]
        )
        paths += self.hosts * np.arange(len(TIERS))
        paths[source // pod == destination // pod, 1:3] = -1
        paths[source // half == destination // half, :4] = -1
        return paths

    def loads(self) -> sparse.csr_array:
        """The (port, user) matrix that turns sending rates into each port's load."""
        flows, tiers = np.nonzero(self.paths >= 0)
        entries = (self.paths[flows, tiers], self.owners[flows])
        return sparse.csr_array((self.shares[flows], entries), shape=(self.ports, len(self.senders)))

    @cached_property
    def neighbours(self) -> np.ndarray:
        """For each user, those that share the most ports with it, and at least one. Rows are padded with -1."""
        crosses = (self.loads() > 0).astype(np.int32)
        by_user, neighbours = crosses.T.tocsr(), np.full((len(self.senders), MAX_NEIGHBOURS), -1)
        for start in range(0, len(neighbours), 256):  # In blocks, since at a hotspot thousands of hosts share one port.
            for user, shared in enumerate((by_user[start : start + 256] @ crosses).toarray(), start):
                shared[user] = 0
                others = np.flatnonzero(shared)
                most = others[np.argsort(-shared[others], kind="stable")[:MAX_NEIGHBOURS]]
                neighbours[user, : len(most)] = most
        return neighbours[:, (neighbours >= 0).any(axis=0)]

    def switches(self, flow: int) -> list[tuple[str, int]]:
        """The switches that a flow crosses, as (layer, number). Each owns the flow's next port."""
        half, (source, destination, core) = self.k // 2, self.flows[flow].tolist()
        up, down = (host // half**2 * half + core // half for host in (source, destination))
        route = [
            ("edge", source // half),
            ("aggregation", up),
            ("core", core),
            ("aggregation", down),
            ("edge", destination // half),
        ]
        return [switch for switch, port in zip(route, self.paths[flow], strict=True) if port >= 0]
