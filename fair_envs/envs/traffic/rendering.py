"""Frames of the built-in junction and of a user's network. Standing cars are red."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs.envs.traffic import scenario
from fair_envs.envs.traffic.scenario import APPROACH_LENGTH, APPROACHES, LANES, PHASES
from fair_envs.support.canvas import FAINT, GREEN, RED, Canvas, colour

# In units of the scene. Lanes are drawn far wider than they are, so that the cars can be seen.
_LANE, _BOX = 0.028, 0.06
_METRE = (0.5 - _BOX) / APPROACH_LENGTH


def _point(canvas: Canvas, arm: int, outward: float, across: float) -> tuple[float, float]:
    """`across` is to the right of a car that drives in on this arm."""
    place = complex(-across, -outward) * 1j**arm
    return canvas.at(0.5 + place.real, 0.5 + place.imag)


def _position(canvas: Canvas, lane: int, turn: int, metres: float) -> np.ndarray:
    arm, across = lane // 2, (1.5 - lane % 2) * _LANE
    if metres <= APPROACH_LENGTH:
        return np.array(_point(canvas, arm, _BOX + (APPROACH_LENGTH - metres) * _METRE, across))
    beyond = metres - APPROACH_LENGTH - scenario.TURN_LENGTHS[turn]
    after = np.array(_point(canvas, arm + 3 - turn, _BOX + max(beyond, 0) * _METRE, -across))
    left = max(-beyond, 0) / scenario.TURN_LENGTHS[turn]
    return after + left * (np.array(_point(canvas, arm, _BOX, across)) - after)


def draw_junction(cars: list, outside: np.ndarray, phase: int, clock: int, rewards: np.ndarray) -> np.ndarray:
    canvas = Canvas(f"{clock // 3600}:{clock // 60 % 60:02}:{clock % 60:02}  Green: {scenario.PHASE_NAMES[phase]}")
    for arm, name in enumerate(APPROACHES):
        for end, across in ((0.5, _LANE), (_BOX + scenario.EXIT_LENGTH * _METRE, -_LANE)):
            canvas.draw.line([_point(canvas, arm, 0, across), _point(canvas, arm, end, across)], FAINT, 24)
        blocked = outside[2 * arm] + outside[2 * arm + 1]
        canvas.text(_point(canvas, arm, 0.44, -0.05), name, size=14, fill=colour(arm), anchor="mm")
        if blocked:
            canvas.text(_point(canvas, arm, 0.38, 0.16), f"+{blocked} outside", fill=RED, anchor="mm")
    for lane, turn, metres, speed in cars:
        ends = [tuple(_position(canvas, lane, turn, max(metres - back, 0))) for back in (0, 4.5)]
        canvas.draw.line(ends, RED if speed < 0.1 else colour(0), 7)
    for lane in range(LANES):
        ends = [_point(canvas, lane // 2, _BOX - 0.006, (edge - lane % 2) * _LANE) for edge in (1.1, 1.9)]
        canvas.draw.line(ends, GREEN if lane % PHASES == phase else "black", 4)
    canvas.bars("Waiting in the last step", APPROACHES, np.abs(rewards), full=15)
    canvas.text((455, 450), "Red cars stand and blue cars move.", size=12)
    return canvas.frame()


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
