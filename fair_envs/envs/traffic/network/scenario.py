"""A user's files and options, as a scenario that is safe to hand to SUMO."""

import math
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from fair_envs.envs.traffic.junction.scenario import HOUR
from fair_envs.envs.traffic.network.inputs import REROUTING, Contents, seconds, write_copy
from fair_envs.envs.traffic.network.options import Option, Use, refuse_unsupported, use_of
from fair_envs.envs.traffic.sumo_pool import FORCED_ARGUMENTS
from fair_envs.support.inputs import checksum

Pairs = tuple[tuple[str, str], ...]
_XML_INPUTS = ("net-file", "route-files", "additional-files")
_NOWHERE = "NUL"  # SUMO's name for the null device on every platform.


@dataclass(frozen=True)
class Scenario:
    """Equal scenarios give equal episodes, so what is worked out from one may be cached on it."""

    settings: Pairs
    """The honoured options and the inputs, by their long names."""
    outputs: Pairs
    output_settings: Pairs
    unsafe: frozenset[Path]
    """The inputs that SUMO must only see as a copy."""
    files: tuple[Path, ...]
    digest: str
    begin: float
    end: float
    vehicle_types: Pairs
    """Each type that the demand uses, and its class."""
    switched_signals: frozenset[str]
    """The signals whose program a WAUT changes with the time of day."""
    reroutes: bool
    """Whether a vehicle's route can change on the way."""
    has_pedestrians: bool

    @property
    def options(self) -> dict[str, str]:
        return {name: value for name, value in self.settings if name not in _XML_INPUTS}

    @property
    def xml_files(self) -> list[Path]:
        """The user's own network, route and additional files."""
        return [path for option in _XML_INPUTS for path in _paths(dict(self.settings).get(option, ""))]

    @property
    def arguments(self) -> tuple[str, ...]:
        """SUMO's arguments for a run that writes nothing. Copies last as long as this object."""
        return _arguments(self._silent)

    @property
    def net_file(self) -> Path:
        return Path(self._silent["net-file"])

    @property
    def route_files(self) -> list[Path]:
        return _paths(self._silent.get("route-files", ""))

    @property
    def additional_files(self) -> list[Path]:
        return _paths(self._silent.get("additional-files", ""))

    @cached_property
    def _silent(self) -> dict[str, str]:
        settings = {**dict(self.settings), "device.ssm.file": _NOWHERE}  # By default each car gets a file.
        if self.unsafe:
            folder = Path(tempfile.mkdtemp(prefix="fair-envs-"))
            weakref.finalize(self, _remove, folder, os.getpid())
            settings |= self._copy_into(folder, lambda _: _NOWHERE)
        return settings

    def recording_arguments(self) -> tuple[str, ...]:
        """Arguments for a run that writes every output into the working folder, beside hidden copies of inputs."""
        names: dict[Path, str] = {}

        def rename(path: Path) -> str:
            if path.name.upper() == _NOWHERE or path == Path(os.devnull):
                return _NOWHERE
            if path not in names:
                name = re.sub(r"[:\\$]|^[.~-]", "_", path.name)  # SUMO takes "host:port" for a socket.
                names[path] = f"{len(names)}-{name}" if name in names.values() else name
            return names[path]

        settings = dict(self.settings + self.output_settings) | self._copy_into(Path(), rename)
        net_folder = Path(dict(self.settings)["net-file"]).parent
        for option, value in self.outputs:
            settings[option] = ",".join(rename(net_folder / name.strip()) for name in value.split(","))
        return _arguments(settings)

    def _copy_into(self, folder: Path, rename: Any) -> dict[str, str]:
        changed = {}
        for option, value in self.settings:
            if option in _XML_INPUTS:
                paths = _paths(value)
                for index, path in enumerate(paths):
                    if path in self.unsafe:
                        paths[index] = folder / f".{option}-{index}-{path.name.removesuffix('.gz')}"
                        write_copy(path, paths[index], option == "route-files", rename)
                changed[option] = ",".join(map(str, paths))
        return changed

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def read_scenario(given: Mapping[Option, str], sumocfg: Path | None) -> Scenario:
    """Runs make many envs of one scenario, so its files are parsed again only if one has changed."""
    scenario = _read(tuple(given.items()), sumocfg)
    if not all(map(Path.is_file, scenario.files)) or _digest(scenario.files) != scenario.digest:
        _read.cache_clear()
        scenario = _read(tuple(given.items()), sumocfg)
    return replace(scenario)  # A new object makes its own copies of unsafe files.


def _digest(files: tuple[Path, ...]) -> str:
    return "".join(map(checksum, files))


@lru_cache(maxsize=8)
def _read(options: tuple[tuple[Option, str], ...], sumocfg: Path | None) -> Scenario:
    given = dict(options)
    refuse_unsupported(given)

    def taken(*uses: Use) -> dict[str, str]:
        return {option.name: value for option, value in given.items() if use_of(option) in uses}

    settings = taken(Use.HONOURED, Use.INPUT)
    if "net-file" not in settings:
        raise ValueError(f"{sumocfg} names no net-file")
    step = seconds(settings.get("step-length", "1"), "step-length")
    if not 0 < step <= 1 or abs(1 / step - round(1 / step)) > 1e-9:
        raise ValueError(
            f"step-length {step:g} does not divide a second, and signals and waiting are kept in whole seconds; "
            'use 1, 0.5, 0.25, 0.2 or 0.1, for example with sumo_args="--step-length 0.5"'
        )
    contents = Contents()
    for option in _XML_INPUTS:
        for path in _paths(settings.get(option, "")):
            contents.add(path, option == "route-files")
    begin, end = _span(settings, contents.departures)
    inputs = [path for value in taken(Use.INPUT).values() for path in _paths(value) if path.is_file()]
    files = tuple(dict.fromkeys([*([sumocfg] if sumocfg else []), *inputs, *contents.read]))
    return Scenario(
        settings=tuple({**settings, "begin": str(begin)}.items()),
        outputs=tuple(taken(Use.OUTPUT).items()),
        output_settings=tuple(taken(Use.OUTPUT_SETTING).items()),
        unsafe=frozenset(contents.unsafe),
        files=files,
        digest=_digest(files),
        begin=begin,
        end=end,
        vehicle_types=tuple(contents.types().items()),
        switched_signals=frozenset(contents.switched_signals),
        reroutes=contents.reroutes or any(map(REROUTING.search, settings)),
        has_pedestrians=contents.has_pedestrians,
    )


def _span(settings: Mapping[str, str], departures: list[tuple[float, float]]) -> tuple[float, float]:
    """Unless told otherwise, an episode is the hour that starts in the minute of the first departure."""
    if not departures:
        raise ValueError("the route files hold no vehicle, trip or flow")
    first, last = max(0.0, min(first for first, _ in departures)), max(last for _, last in departures)
    begin = seconds(settings["begin"], "begin") if "begin" in settings else first // 60 * 60
    end = seconds(settings.get("end", "-1"), "end")
    end = begin + HOUR if end < 0 else end
    if not math.isfinite(end) or end <= begin:
        raise ValueError(f"the episode would begin at {begin:g} s and end at {end:g} s; set begin and end")
    if not any(starts < end and (ends >= begin or ends == -math.inf) for starts, ends in departures):
        raise ValueError(
            f"no vehicle departs between begin ({begin:g} s) and end ({end:g} s): "
            f"the demand runs from {first:g} s to {last:g} s"
        )
    return begin, end


def _arguments(settings: Mapping[str, str]) -> tuple[str, ...]:
    return (*(word for name, value in settings.items() for word in (f"--{name}", value)), *FORCED_ARGUMENTS)


def _paths(value: str) -> list[Path]:
    return [Path(name) for name in value.split(",") if name]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's copies.
        shutil.rmtree(folder, ignore_errors=True)
