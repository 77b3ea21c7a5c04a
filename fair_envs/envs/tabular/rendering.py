"""Frames of the taxi and of an MDP's graph."""

from collections.abc import Sequence

import numpy as np

from fair_envs.envs.tabular.table import Table
from fair_envs.support.canvas import AMBER, FAINT, INK, Canvas, colour


def draw_taxi(size: int, routes: np.ndarray, taxi: np.ndarray, users: Sequence[str], returns: np.ndarray) -> np.ndarray:
    passenger = taxi[2] - 1
    canvas = Canvas(f"Taxi, carrying {users[passenger] if passenger >= 0 else 'nobody'}")
    canvas.grid(size)
    radius = 150 / size
    for index, (origin, destination) in enumerate(routes):
        ends = [canvas.cell(size, *origin), canvas.cell(size, *destination)]
        canvas.draw.line(ends, colour(index), 2)
        canvas.disc(ends[0], radius, colour(index), "from")
        canvas.disc(ends[1], radius, colour(index), "to")
    x, y = canvas.cell(size, taxi[0], taxi[1])
    box = [x - 0.8 * radius, y - 0.5 * radius, x + 0.8 * radius, y + 0.5 * radius]
    canvas.draw.rectangle(box, colour(passenger) if passenger >= 0 else "white", INK, 3)
    canvas.text((x, y), "taxi", anchor="mm")
    canvas.bars("Reward so far", users, returns, full=90)
    return canvas.frame()


def draw_mdp(table: Table, state: int, users: Sequence[str], returns: np.ndarray) -> np.ndarray:
    count = len(table.start)
    canvas = Canvas(f"State {state} of {count}, and where its actions can lead")

    def pixel(index: int) -> tuple[float, float]:
        angle = 2 * np.pi * index / count
        return canvas.at(0.5 + 0.46 * np.sin(angle), 0.5 - 0.46 * np.cos(angle))

    for successor, probability in zip(table.successors[state].flat, table.probabilities[state].flat, strict=True):
        if probability > 0:
            canvas.draw.line([pixel(state), pixel(successor)], AMBER, 1 + round(4 * probability))
    for index in range(0, count, 1 + count // 500):
        canvas.disc(pixel(index), min(12, 1 + 400 / count), FAINT)
        canvas.text(pixel(index), str(index) if count <= 50 else "", size=11, anchor="mm")
    canvas.disc(pixel(state), 14, INK, str(state))
    canvas.bars("Reward so far", users, returns, full=5)
    return canvas.frame()
