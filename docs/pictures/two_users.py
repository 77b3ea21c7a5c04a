"""Redraw the picture of docs/concepts.md: python docs/pictures/two_users.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from fair_envs.welfare import G3F, GGF, Utilitarian

FUNCTIONS = {"The plain mean": Utilitarian([1, 1]), "GGF": GGF(2), "G3F, p = (0.1, 0.9)": G3F([0.1, 0.9])}
angles = np.linspace(0, np.pi / 2, 2_000)
front = np.column_stack([np.cos(angles), 0.75 * np.sin(angles)])
grid = np.dstack(np.meshgrid(*[np.linspace(0, 1.1, 221)] * 2))

plt.rcParams["font.size"] = 13
figure, panels = plt.subplots(1, 3, figsize=(9, 3.5), sharey=True, layout="constrained")
for axes, (title, psi) in zip(panels, FUNCTIONS.items(), strict=True):
    best = front[psi(front).argmax()]
    axes.fill_between(*front.T, color="#d5dae0")
    axes.plot([0, 1.1], [0, 1.1], ":", color="#555f6b")
    levels = psi(best) + 0.2 * np.arange(-2, 3)
    axes.contour(*grid.transpose(2, 0, 1), psi(grid), levels, colors="#0072b2", linewidths=[0.7, 0.7, 2, 0.7, 0.7])
    axes.plot(*best, "o", color="#d55e00", markersize=10)
    axes.set(title=title, xlabel="First user's return", aspect=1, xlim=(0, 1.1), ylim=(0, 1.1))
    axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
panels[0].set_ylabel("Second user's return")
figure.savefig(Path(__file__).with_name("two-users.png"), dpi=110)
