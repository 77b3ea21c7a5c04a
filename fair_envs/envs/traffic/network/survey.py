"""What SUMO is asked about a scenario before any episode. Answers are remembered, since runs make many envs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fair_envs.envs.traffic.network.layout import Layout, Signal
from fair_envs.envs.traffic.network.options import Option
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.sumo_pool import require_libsumo, start_worker
from fair_envs.support.errors import SimulatorError
from fair_envs.support.worker import Worker

LaneShapes = dict[str, tuple[float, tuple]]
"""Each lane's length and shape."""

_REMEMBERED = 24
_answers: dict[Hashable, Any] = {}


@dataclass(frozen=True)
class Flows:
    """A scenario's mean demand, in vehicles a second."""

    arriving: np.ndarray
    """(targets, kinds). The last row counts every vehicle."""
    onward: sparse.csr_array
    """(targets, targets): from each target to the next on the same route."""


class Survey:
    """Asks SUMO about scenarios. It starts a worker only when an answer is not cached."""

    def __init__(self) -> None:
        require_libsumo("it reads a network for either simulator")
        self.worker: Worker | None = None

    def options(self) -> dict[str, Option]:
        return self._ask("options", None, tuple)

    def network(self, scenario: Scenario) -> tuple[tuple[Signal, ...], LaneShapes]:
        return self._ask("network", scenario, lambda: (scenario.arguments,))

    def flows(self, scenario: Scenario, layout: Layout) -> Flows:
        arriving = np.zeros((layout.target_count, layout.kind_count))
        sources, targets, rates = [], [], []
        for (type_id, route), rate in self._ask("demand", scenario, lambda: (scenario.arguments, scenario.end)).items():
            met = [target for target, place in dict.fromkeys(layout.targets(route)) if place >= 0]
            np.add.at(arriving[:, layout.kind_of(type_id)], [*met, -1], rate)
            sources += met[:-1]
            targets += met[1:]
            rates += [rate] * len(met[1:])
        return Flows(arriving, sparse.csr_array((rates, (sources, targets)), (layout.target_count,) * 2, float))

    def _ask(self, question: str, scenario: Scenario | None, arguments: Callable[[], tuple]) -> Any:
        key = question, scenario
        if key not in _answers:
            self.worker = self.worker or start_worker(Path(__file__).with_name("survey_session.py"), "SurveySession")
            try:
                _answers[key] = self.worker.call(question, *arguments())
            except (ValueError, SimulatorError) as error:
                if scenario is None or (isinstance(error, SimulatorError) and error.__cause__):
                    raise
                # Some malformed files crash SUMO before it can say why.
                cause = error if isinstance(error, ValueError) else "SUMO crashed, so a file is probably malformed"
                raise ValueError(f"could not load {' and '.join(map(str, scenario.files))}: {cause}") from None
        _answers[key] = _answers.pop(key)
        if len(_answers) > _REMEMBERED:
            del _answers[next(iter(_answers))]
        return _answers[key]

    def close(self) -> None:
        if self.worker:
            self.worker.close()
