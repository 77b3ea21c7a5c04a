"""Inside a SUMO worker: the seconds that pedestrians stand, and at which light."""

from fair_envs.envs.traffic.network.layout import HALTING, Layout
from fair_envs.envs.traffic.sumo_session import libsumo

person = libsumo.person
_raw = libsumo._libsumo
_people, _speed, _stages_left = _raw.person_getIDList, _raw.person_getSpeed, _raw.person_getRemainingStages
_road, _next_edge = _raw.person_getRoadID, _raw.person_getNextEdge


class Pedestrians:
    """One episode. Call `run_second` after each second, and `end_step`."""

    def __init__(self, layout: Layout) -> None:
        self.elsewhere = int(layout.link_starts[-1])
        self.lights: dict[tuple[str, str] | str, int] = {}
        """A crossing's light, by its edge or by the way onto it, since each direction may have its own."""
        for signal, start in zip(layout.controlled, layout.link_starts.tolist(), strict=False):
            for light, source, target in signal.crossings:
                leads_onto = target.rpartition("_")[2].startswith("c")
                self.lights[target if leads_onto else (target, source)] = start + light
        self.stages: dict[str, tuple[int, bool]] = {}
        """Each person's stages left, and whether the present one is a walk."""
        self.totals: dict[str, int] = {}
        """The seconds that each has stood, from the start of a first walk."""
        self.standing: dict[str, tuple[int, int]] = {}
        """The light of each who stands, and the seconds without a break."""
        self.stood = [0] * (self.elsewhere + 1)

    def run_second(self) -> None:
        before, self.standing = self.standing, {}
        for name in _people():
            stands, has_walked = _speed(name) < HALTING, name in self.totals
            if (stands or not has_walked) and self._walks(name):
                if stands and has_walked:  # One who sets out has had no time to move.
                    edge = _next_edge(name)
                    light = self.lights.get((_road(name), edge), self.lights.get(edge, self.elsewhere))
                    self.standing[name] = light, before.get(name, (0, 0))[1] + 1
                    self.stood[light] += 1
                self.totals[name] = self.totals.get(name, 0) + (stands and has_walked)

    def _walks(self, name: str) -> bool:
        left = _stages_left(name)
        if self.stages.get(name, (0,))[0] != left:
            self.stages[name] = left, person.getStage(name).type == libsumo.STAGE_WALKING
        return self.stages[name][1]

    def end_step(self) -> list[int]:
        """One row of `Readings.pedestrians`, flat."""
        stood, (self.stood, standing, longest) = self.stood, ([0] * len(self.stood) for _ in range(3))
        for light, seconds in self.standing.values():
            standing[light] += 1
            longest[light] = max(longest[light], seconds)
        return stood + standing + longest
