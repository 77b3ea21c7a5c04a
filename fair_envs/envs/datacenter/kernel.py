"""Real Linux queues as the data centre's simulator: one child process with its own network for each row."""

import os
import shutil
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.envs.datacenter.topology import BUFFER_BYTES, LINK_BYTES_PER_SECOND, STEP_SECONDS, Fabric
from fair_envs.support.errors import SimulatorError
from fair_envs.support.worker import Worker

MAX_KERNEL_ENVS = 8
MAX_KERNEL_FLOWS = 256
_STALL_SECONDS, _STALL_SHARE = 0.5, 0.05


class Kernel:
    max_parallel = 1

    def __init__(self, num_envs: int, fabric: Fabric) -> None:
        if num_envs > MAX_KERNEL_ENVS or fabric.k != 4 or len(fabric.flows) > MAX_KERNEL_FLOWS:
            raise ValueError(
                f'simulator="kernel" sends real packets in real time, so it takes k=4, at most {MAX_KERNEL_FLOWS} '
                f"flows and at most {MAX_KERNEL_ENVS} envs"
            )
        search = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
        self.tools = {name: shutil.which(name, path=search) for name in ("ip", "tc")}
        if sys.platform != "linux" or not all(self.tools.values()):
            raise SimulatorError('simulator="kernel" needs Linux with the ip and tc commands (the iproute2 package)')
        self.routes = []
        """For each flow, its hops as (node, next node, the port's number or -1 for a host's own link)."""
        for flow, (source, destination, _) in enumerate(fabric.flows.tolist()):
            nodes = [
                f"h{source}",
                *(f"{layer[0]}{number}" for layer, number in fabric.switches(flow)),
                f"h{destination}",
            ]
            ports = [-1, *(port for port in fabric.paths[flow].tolist() if port >= 0)]
            self.routes.append([(*link, port) for link, port in zip(pairwise(nodes), ports, strict=True)])
        self.workers: dict[int, Worker] = {}
        self.starts = np.zeros(num_envs)

    def reset(self, rows: np.ndarray) -> None:
        for row in rows:
            if row not in self.workers or self.workers[row].process.poll() is not None:
                settings = (self.routes, self.tools, LINK_BYTES_PER_SECOND, BUFFER_BYTES, STEP_SECONDS)
                self.workers[row] = Worker(
                    'simulator="kernel"', Path(__file__).with_name("kernel_session.py"), "Session", *settings
                )
            self.workers[row].send("drain")
        for row in rows:
            self.workers[row].receive()
        self.starts[rows] = time.monotonic()

    def carry(self, traffic: np.ndarray, backlogs: np.ndarray) -> None:
        for row, worker in self.workers.items():
            worker.send("step", traffic[row].tolist())
        for row, (delivered, fractions, stalled) in [(row, one.receive()) for row, one in self.workers.items()]:
            traffic[row], backlogs[row, list(fractions)] = delivered, list(fractions.values())
            if stalled > max(_STALL_SECONDS, _STALL_SHARE * (time.monotonic() - self.starts[row])):
                raise SimulatorError(
                    f'simulator="kernel" had no processor for {stalled:.1f} s of this episode, so its hosts sent '
                    "less than you asked: keep a core free for it"
                )

    def close(self) -> None:
        while self.workers:
            self.workers.popitem()[1].close()

    def __getstate__(self) -> dict[str, Any]:
        if self.workers:
            raise TypeError('a running simulator="kernel" env holds real packets and cannot be copied; close it first')
        return vars(self)
