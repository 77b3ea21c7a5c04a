"""Frames of a user's network."""

from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from fair_envs.envs.traffic.network.layout import HALTING, Layout
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.survey import Survey
from fair_envs.envs.traffic.network.users import Users
from fair_envs.support.canvas import FAINT, GREEN, PAPER, RED, SCENE, Canvas, colour

_LANE_METRES = 3.2


class _Map(NamedTuple):
    roads: Image.Image
    lanes: dict[str, tuple[np.ndarray, np.ndarray]]
    """Each lane's corners: their positions along it, and their pixels as complex numbers."""
    lane_width: int

    def pixel(self, lane: str, position: float) -> tuple[float, float]:
        point = complex(np.interp(position, *self.lanes[lane]))
        return point.real, point.imag


@lru_cache(4)
def _map(scenario: Scenario) -> _Map:
    with closing(Survey()) as survey:
        lanes = {name: lane for name, lane in survey.network(scenario)[1].items() if lane[1]}
    left, top, right, bottom = SCENE
    points = np.concatenate([shape for _, shape in lanes.values()])
    centre, scale = (points.min(axis=0) + points.max(axis=0)) / 2, (right - left) / np.ptp(points, axis=0).max()
    drawn = _Map(Image.new("RGB", (right + 1, bottom + 1), PAPER), {}, max(1, round(_LANE_METRES * scale)))
    for name, (length, shape) in lanes.items():
        pixels = (shape - centre) @ [scale, -1j * scale] + complex(left + right, top + bottom) / 2
        along = np.cumsum(np.abs(np.diff(pixels, prepend=pixels[0])))
        drawn.lanes[name] = along * length / max(along[-1], 1e-9), pixels
        ImageDraw.Draw(drawn.roads).line([(p.real, p.imag) for p in pixels], FAINT, drawn.lane_width + 1)
    return drawn


def draw_network(
    scenario: Scenario, layout: Layout, users: Users, cars: list, lights: bytes, waiting: np.ndarray
) -> np.ndarray:
    roads, canvas = _map(scenario), Canvas("")
    canvas.image.paste(roads.roads)
    key = "Standing vehicles have a red ring." if users.are_vehicles else "Red cars stand and blue cars move."
    canvas.text((20, 24), f"{key} Green dots are lanes with green.", size=18)
    radius = 1 + roads.lane_width / 2
    # The rarest kind is drawn last and largest, or a bus would be lost among the cars.
    counts = np.bincount([kind for *_, kind in cars], minlength=1)
    for lane, position, speed, kind in sorted(cars, key=lambda car: -counts[car[3]]):
        pixel, size = roads.pixel(lane, position), radius + 2 * (4 * counts[kind] < counts.max())
        if speed < HALTING:
            canvas.disc(pixel, size + users.are_vehicles, RED)
        if speed >= HALTING or users.are_vehicles:
            canvas.disc(pixel, size, colour(kind))
    for signal, start in zip(layout.controlled, layout.link_starts, strict=False):
        for link in signal.links:
            if lights[start + link.light] in b"Gg":
                canvas.disc(roads.pixel(link.lane, np.inf), radius - 0.5, GREEN)
    heading = "Seconds waited a vehicle, so far" if users.are_vehicles else "Waiting vehicles in the last step"
    canvas.bars(heading, users.names, waiting, full=15)
    return canvas.frame()
