"""A frame: the fat-tree, with each busy link coloured by its backlog."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fair_envs.envs.datacenter.topology import Fabric
from fair_envs.support.canvas import FAINT, INK, Canvas, colour

_HEIGHTS = {"core": 0.05, "aggregation": 0.33, "edge": 0.58, "host": 0.78}


def draw(fabric: Fabric, observation: np.ndarray, users: Sequence[str], rewards: np.ndarray) -> np.ndarray:
    canvas = Canvas("Data centre: a link turns red as its queue fills")
    half = fabric.k // 2
    counts = {"core": half**2, "aggregation": fabric.k * half, "edge": fabric.k * half, "host": fabric.hosts}

    def pixel(layer: str, number: int) -> tuple[float, float]:
        return canvas.at((number + 0.5) / counts[layer], _HEIGHTS[layer])

    links: list[tuple] = []
    for flow, (source, destination, _) in enumerate(fabric.flows):
        nodes = [("host", source), *fabric.switches(flow), ("host", destination)]
        backlogs = [0, *observation[fabric.paths[flow][fabric.paths[flow] >= 0]]]
        links += zip(backlogs, pairwise(nodes), strict=True)
    for backlog, ends in sorted(links):
        heat = float(backlog) ** 0.5
        shade = tuple(
            round(cold + heat * (hot - cold)) for cold, hot in zip((190, 198, 206), (209, 54, 47), strict=True)
        )
        canvas.draw.line([pixel(*end) for end in ends], shade, 1 + round(4 * heat))
    for layer, count in counts.items():
        for number in range(count):
            label = str(number) if layer == "host" and count <= 16 else ""
            canvas.disc(pixel(layer, number), min(10, 180 / count), INK, label)
    for user, (host, rate) in enumerate(zip(fabric.senders, observation[fabric.ports :].tolist(), strict=True)):
        left, right = (host + 0.15) / fabric.hosts, (host + 0.85) / fabric.hosts
        canvas.draw.rectangle([canvas.at(left, 0.83), canvas.at(right, 0.96)], FAINT)
        canvas.draw.rectangle([canvas.at(left, 0.96 - 0.13 * rate), canvas.at(right, 0.96)], colour(user))
    canvas.text(canvas.at(0.5, 0.99), "Sending rate of each host", anchor="mm")
    canvas.bars("Reward in the last step", users, rewards, full=1)
    return canvas.frame()
