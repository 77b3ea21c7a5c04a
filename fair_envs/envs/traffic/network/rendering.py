"""Frames of a user's network. Standing cars are red."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs.support.canvas import FAINT, GREEN, RED, Canvas, colour


def draw_network(shapes: list, cars: list, heads: list, users: Sequence[str], waiting: np.ndarray) -> np.ndarray:
    canvas = Canvas("Red cars stand and blue cars move. Green dots are lanes with green.")
    points = np.concatenate(shapes)
    centre, size = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).max()

    def pixel(point: Any) -> tuple[float, float]:
        return canvas.at(0.5 + (point[0] - centre[0]) / size, 0.5 - (point[1] - centre[1]) / size)

    width = max(1, round(3.2 * 410 / size))
    for shape in shapes:
        canvas.draw.line([pixel(point) for point in shape], FAINT, width + 1)
    for car in cars:
        canvas.disc(pixel(car), 1 + width / 2, RED if car[2] < 0.1 else colour(0))
    for head in heads:
        if head[2] in "Gg":
            canvas.disc(pixel(head), 1 + width / 2, GREEN)
    canvas.bars("Waiting cars in the last step", users, waiting, full=15)
    return canvas.frame()
