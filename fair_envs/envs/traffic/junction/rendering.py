"""Frames of the built-in junction. Standing cars are red."""

import numpy as np

from fair_envs.envs.traffic.junction import scenario
from fair_envs.envs.traffic.junction.scenario import APPROACH_LENGTH, APPROACHES, LANES, PHASES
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
