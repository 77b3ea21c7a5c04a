"""A user's network inside a SUMO worker."""

import os
import re
import shutil
import tempfile
from array import array
from itertools import count, pairwise
from pathlib import Path

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.programs import ACTUATED_GREEN, ACTUATED_PROGRAM, STATIC, is_steady
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.tracking import Tracker
from fair_envs.envs.traffic.network.walking import Pedestrians
from fair_envs.envs.traffic.sumo_session import Session, libsumo, running_program

trafficlight, vehicle = libsumo.trafficlight, libsumo.vehicle
_raw = libsumo._libsumo
_LANE_MEASURES = (_raw.lane_getLastStepVehicleNumber, _raw.lane_getLastStepHaltingNumber, _raw.lane_getWaitingTime)
_LOST_VEHICLES = re.compile(
    r"^(?:Warning|Error): (.*(?:ignoring '|[Rr]emov(?:ing|ed)|Teleporting|no valid route"
    r"|not be able to depart|not allowed to depart|[Dd]iscard|aborted waiting).*)",
    re.MULTILINE,
)


class NetworkSession(Session):
    def __init__(
        self, arguments: tuple[str, ...], layout: Layout, step_seconds: int, reroutes: bool, has_pedestrians: bool
    ) -> None:
        super().__init__()
        self.arguments = (*arguments, "--keep-after-arrival", "2", "--aggregate-warnings", "3")
        self.layout, self.step_seconds = layout, step_seconds
        self.reroutes, self.has_pedestrians = reroutes, has_pedestrians
        self.spans = list(zip(layout.signals, pairwise(layout.link_starts.tolist()), strict=True))

    def reset(self, seed: int) -> None:
        self.load(self.arguments, seed)
        self.tracker = Tracker(self.layout, self.reroutes)
        self.pedestrians = Pedestrians(self.layout) if self.has_pedestrians else None
        self.shown, self.has_run = "", False

    def advance(self, lights: bytes, actuate: bool) -> tuple[bytes, bytes, list[str]]:
        """Return the step's numbers, the lights that the programs showed, and SUMO's warnings of lost vehicles.

        If `lights` is empty, the network's own programs run.
        """
        tracker, text, width, programs = self.tracker, lights.decode(), len(lights) // self.step_seconds, b""
        with self.explained():
            if actuate and not self.has_run:
                self._actuate()
            self.has_run = True
            tracker.start_step(self.step_seconds)
            for second in range(self.step_seconds):
                if (states := text[second * width : (second + 1) * width]) != self.shown:
                    self._show(states)
                tracker.run_second(self.step_seconds - second)
                if self.pedestrians:
                    self.pedestrians.run_second()
                if not lights:
                    programs += self._lights()
            tracker.end_step()
        numbers = array("d", tracker.waited + tracker.lost + tracker.joined)
        numbers.extend(map(_raw.edge_getLastStepHaltingNumber, self.layout.approaches))
        for measure in _LANE_MEASURES:
            numbers.extend(map(measure, self.layout.measured_lanes))
        numbers.extend(self.pedestrians.end_step() if self.pedestrians else ())
        numbers.extend(tracker.sightings() if self.layout.sees_movements else tracker.waiting_by_cell)
        losses = _LOST_VEHICLES.findall(self.printed())
        if tracker.dropped:
            losses.append(f"vehicles such as {tracker.dropped[0]!r} have no valid route, and are left out")
        return numbers.tobytes(), programs, losses

    def _lights(self) -> bytes:
        return "".join(map(_raw.trafficlight_getRedYellowGreenState, self.layout.signals)).encode()

    def _show(self, states: str) -> None:
        for signal, (first, last) in self.spans:
            if states[first:last] != self.shown[first:last]:
                trafficlight.setRedYellowGreenState(signal, states[first:last])
        self.shown = states

    def _actuate(self) -> None:
        """Put SUMO's gap actuation on each fixed program. One that adapts already is left as it is."""
        for signal in self.layout.signals:
            program = running_program(signal)
            if program.type == STATIC:
                phases = []
                for phase in program.phases:
                    has_range = phase.minDur < phase.maxDur or not is_steady(phase.state)
                    least, most = (phase.minDur, phase.maxDur) if has_range else ACTUATED_GREEN
                    phases.append(trafficlight.Phase(least, phase.state, least, most, phase.next))
                trafficlight.setProgramLogic(
                    signal, trafficlight.Logic("fair-envs actuated", ACTUATED_PROGRAM, 0, phases)
                )

    def trips(self) -> object:
        return self.tracker.trips()

    def waits(self) -> array:
        return self.tracker.waits()

    def stands(self) -> list[int]:
        return list(self.pedestrians.totals.values()) if self.pedestrians else []

    def picture(self) -> tuple[list[tuple[str, float, float, int]], bytes]:
        cars = [
            (lane, vehicle.getLanePosition(name), vehicle.getSpeed(name), self.tracker.kind_of(name))
            for name in vehicle.getIDList()
            if (lane := vehicle.getLaneID(name))  # A parked car is on none.
        ]
        return cars, self._lights()


class RecordingSession(NetworkSession):
    """Writes SUMO's outputs into a hidden folder, which gets its name once the episode's files are whole."""

    def __init__(self, scenario: Scenario, output_dir: Path, layout: Layout, step_seconds: int) -> None:
        super().__init__((), layout, step_seconds, scenario.reroutes, scenario.has_pedestrians)
        self.scenario, self.output_dir, self.own_arguments = scenario, output_dir, self.arguments
        self.folder: Path | None = None

    def reset(self, seed: int) -> None:
        self.finish()
        self.output_dir.mkdir(parents=True, exist_ok=True)
        self.folder, self.has_run = Path(tempfile.mkdtemp(".partial", ".", self.output_dir), "outputs"), False
        self.folder.mkdir()
        os.chdir(self.folder)
        self.arguments = (*self.scenario.recording_arguments(), *self.own_arguments)
        self.copies = list(self.folder.iterdir())
        super().reset(seed)

    def finish(self) -> None:
        if self.folder is None:
            return
        libsumo.close()
        os.chdir(self.output_dir)
        if self.has_run:
            for copy in self.copies:
                copy.unlink()
            self._publish(self.folder)
        shutil.rmtree(self.folder.parent)
        self.folder = None

    def _publish(self, folder: Path) -> None:
        for number in count(1):
            episode = self.output_dir / f"episode-{number:04}"
            try:
                episode.mkdir()  # Claims the name, which other rows and other runs may want too.
            except FileExistsError:
                continue
            for file in folder.iterdir():
                file.rename(episode / file.name)
            return
