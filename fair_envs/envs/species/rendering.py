"""A frame: the abalone's age classes, the otters and the year's action."""

import numpy as np

from fair_envs.envs.species.parameters import ACTION_NAMES, AGES, OTTER_CAPACITY
from fair_envs.support.canvas import FAINT, Canvas, colour


def draw(ages: np.ndarray, otters: float, action: int) -> np.ndarray:
    canvas = Canvas(f"Species conservation. Last action: {ACTION_NAMES[action]}")
    canvas.text(canvas.at(0, 0.02), f"{otters:,.0f} sea otters (one dot is 100)", size=14)
    for dot in range(round(OTTER_CAPACITY / 100)):
        place = canvas.at(0.03 + dot % 14 / 14, 0.1 + 0.07 * (dot // 14))
        canvas.disc(place, 10, colour(0) if dot < otters / 100 - 0.5 else FAINT)
    canvas.text(canvas.at(0, 0.37), "Abalone per square metre, by age class", size=14)
    tallest = max(0.3, ages.max())
    for age, density in enumerate(ages.tolist()):
        left, top = age / AGES, 0.94 - 0.48 * density / tallest
        canvas.draw.rectangle([canvas.at(left + 0.01, top), canvas.at(left + 0.09, 0.94)], colour(1))
        canvas.text(canvas.at(left + 0.05, top - 0.02), f"{density:.3f}", size=11, anchor="mm")
        canvas.text(canvas.at(left + 0.05, 0.97), str(age + 1), anchor="mm")
    canvas.bars("Reward this year", ("otters", "abalone"), [otters / OTTER_CAPACITY, ages.sum()], full=1.2)
    return canvas.frame()
