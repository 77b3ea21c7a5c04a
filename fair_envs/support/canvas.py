"""The drawing that the domains' frames share: a titled picture with a bar for each user beside it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

INK, FAINT, PAPER = "#1f2933", "#d5dae0", "#ffffff"
RED, AMBER, GREEN = "#d1362f", "#e8a317", "#2a9d4b"
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5195", "#8c8c00", "#555f6b", "#a6611a")

WIDTH, HEIGHT = 720, 480
SCENE = (20, 50, 430, 460)
"""The square that a domain draws its world in: left, top, right, bottom."""
_BARS_SHOWN = 24


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


class Canvas:
    def __init__(self, title: str) -> None:
        self.image = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
        self.draw = ImageDraw.Draw(self.image)
        self.text((20, 24), title, size=18)

    def at(self, x: float, y: float) -> tuple[float, float]:
        """The pixel of a point of the unit square, with y pointing down."""
        left, top, right, bottom = SCENE
        return left + x * (right - left), top + y * (bottom - top)

    def text(self, pixel: tuple[float, float], text: str, size: int = 13, fill: str = INK, anchor: str = "lm") -> None:
        self.draw.text(pixel, text, font=_font(size), fill=fill, anchor=anchor)

    def disc(self, pixel: tuple[float, float], radius: float, fill: str, label: str = "") -> None:
        self.draw.circle(pixel, radius, fill=fill)
        self.text(pixel, label, fill=PAPER, anchor="mm")

    def grid(self, size: int) -> None:
        for line in np.linspace(0, 1, size + 1):
            self.draw.line([self.at(line, 0), self.at(line, 1)], FAINT)
            self.draw.line([self.at(0, line), self.at(1, line)], FAINT)

    def cell(self, size: int, row: float, column: float) -> tuple[float, float]:
        """The pixel at the centre of a cell of `grid(size)`."""
        return self.at((column + 0.5) / size, (row + 0.5) / size)

    def bars(self, heading: str, names: Sequence[str], values: Any, full: float) -> None:
        """One bar per user, hollow if negative. A bar of `full` fills the panel; larger values rescale it."""
        if len(names) > _BARS_SHOWN:
            heading += f" (first {_BARS_SHOWN})"
        self.text((455, 58), heading, size=14)
        shown = list(zip(names, values, strict=True))[:_BARS_SHOWN]
        pitch, full = min(34, 384 / len(shown)), max(full, float(np.abs(values).max()))
        for index, (name, value) in enumerate(shown):
            y, length = 78 + pitch * (index + 0.5), 115 * abs(value) / full
            self.text((455, y), name[:13], size=12)
            box = [545, y - pitch * 0.32, 545 + length, y + pitch * 0.32]
            self.draw.rectangle(box, colour(index) if value >= 0 else PAPER, colour(index))
            self.text((550 + length, y), f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}", size=12)

    def frame(self) -> np.ndarray:
        return np.array(self.image)
