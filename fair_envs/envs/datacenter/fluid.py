"""FIFO drop-tail queues as a fluid. Amounts are in what one link carries in one step."""

import numpy as np

from fair_envs.envs.datacenter.topology import BUFFER_STEPS, Fabric
from fair_envs.support.jit import lean_kernel


class Fluid:
    max_parallel = 256

    def __init__(self, num_envs: int, fabric: Fabric) -> None:
        flows, tiers = np.nonzero(fabric.paths >= 0)
        ports = fabric.paths[flows, tiers]
        # A port that a single flow crosses gets at most one link's worth, so it never queues.
        shared = np.bincount(ports)[ports] > 1
        order = np.argsort(ports[shared], kind="stable")
        self.crossings = flows[shared][order].astype(np.uint32)
        used, starts = np.unique(ports[shared][order], return_index=True)
        self.ports = np.column_stack([used, starts, np.append(starts[1:], len(order))[: len(used)]]).astype(np.uint32)
        """Each shared port, and its range in `crossings`. Port numbers rise along every path."""
        self.queued = np.zeros((num_envs, len(self.crossings)))
        self.dropped = np.zeros(num_envs)

    def reset(self, rows: np.ndarray) -> None:
        self.queued[rows] = self.dropped[rows] = 0

    def carry(self, traffic: np.ndarray, backlogs: np.ndarray) -> None:
        _carry(self.ports, self.crossings, self.queued, self.dropped, traffic, backlogs)

    def close(self) -> None:
        pass


@lean_kernel
def _carry(
    ports: np.ndarray,
    crossings: np.ndarray,
    all_queued: np.ndarray,
    dropped: np.ndarray,
    all_traffic: np.ndarray,
    backlogs: np.ndarray,
) -> None:
    for row in range(len(all_traffic)):
        queued, traffic = all_queued[row], all_traffic[row]
        for index in range(len(ports)):
            first, last = ports[index, 1], ports[index, 2]
            waiting, arriving = 0.0, 0.0
            for crossing in range(first, last):
                waiting += queued[crossing]
                arriving += traffic[crossings[crossing]]
            admitted = min(arriving, 1 + BUFFER_STEPS - waiting)
            # What was already waiting leaves first, and arrivals take the capacity that remains.
            old_served = min(waiting, 1.0)
            new_served = min(admitted, 1 - old_served)
            per_arrival, old_share = 1 / max(arriving, 1e-300), 1 / max(waiting, 1.0)
            passes, stays = new_served * per_arrival, (admitted - new_served) * per_arrival
            for crossing in range(first, last):
                old, new = queued[crossing], traffic[crossings[crossing]]
                traffic[crossings[crossing]] = old * old_share + new * passes
                queued[crossing] = old * (1 - old_share) + new * stays
            dropped[row] += arriving - admitted
            backlogs[row, ports[index, 0]] = min((waiting - old_served + (admitted - new_served)) / BUFFER_STEPS, 1.0)
