"""What becomes of each of SUMO's options in a user's configuration: honoured, neutralised or refused.

SUMO never sees the configuration itself, only the options that come out of here.
"""

import os
import re
import shlex
from collections.abc import Container, Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fair_envs.envs.traffic.network.files import existing
from fair_envs.envs.traffic.network.inputs import OUTPUT_PARAMETERS, parse


class Option(NamedTuple):
    """An entry of SUMO's own list, which has one for each of an option's names."""

    name: str
    section: str
    type: str


class Use(Enum):
    HONOURED, INPUT, OUTPUT, OUTPUT_SETTING, NEUTRALISED, REFUSED = range(6)


_REFUSED = {
    "load-state": "an episode starts on empty roads, so that every vehicle's waiting is known",
    "tls.all-off": "it leaves no signal to control",
    "device.fcd-replay.files": "replayed vehicles do not obey signals",
}
_INPUTS = re.compile(r"net-file|.*-files|.*input-file|astar\..*|phemlight-path")
_LOGS = ("log", "message-log", "error-log")
_NEUTRAL_SECTIONS = ("configuration", "report", "traci_server", "mesoscopic", "random_number", "gui_only")
_NEUTRAL = re.compile(
    r"time-to-teleport.*|max-num-teleports|max-depart-delay|(intermodal-)?collision\.(action|stoptime)"  # Lose cars.
    r"|threads|device\.rerouting\.threads"  # Break seeding.
    r"|output-(prefix|suffix)|save-state\.suffix"  # Could lead out of `output_dir`.
    r"|keep-after-arrival|load-state\..*"
)


def use_of(option: Option) -> Use:
    name = option.name
    if name in _REFUSED:
        return Use.REFUSED
    if name in _LOGS or name in OUTPUT_PARAMETERS:
        return Use.OUTPUT
    if option.section in _NEUTRAL_SECTIONS or _NEUTRAL.fullmatch(name):
        return Use.NEUTRALISED
    if option.type == "FILE":  # A file that a later SUMO adds is taken for an output, which is the safe guess.
        return Use.INPUT if _INPUTS.fullmatch(name) else Use.OUTPUT
    return Use.OUTPUT_SETTING if option.section == "output" else Use.HONOURED


def configured(sumocfg: Path, known: Mapping[str, Option], replaced: Container[Option]) -> dict[Option, str]:
    """A configuration's options except those `replaced`, with its inputs' paths made absolute."""
    given = {}
    root = parse(sumocfg)
    for section in root.findall("gui_only"):  # libsumo does not even know all the options that sumo-gui saves.
        root.remove(section)
    for element in root.iter():
        value = element.get("value", element.get("v", element.text or "")).strip()
        if value and (option := _known(element.tag, known, sumocfg.name)) not in replaced:
            given[option] = _resolved(option, re.sub(r"\$\{(\w+)\}", _variable, value), sumocfg.parent)
    return given


def typed(sumo_args: Any, known: Mapping[str, Option], has_output_dir: bool) -> dict[Option, str]:
    """The options in `sumo_args`. They were asked for on purpose, so one that would be ignored is refused."""
    if not isinstance(sumo_args, str | Sequence):
        raise ValueError(f'sumo_args must look like "--scale 1.2" or ["--scale", "1.2"], not {sumo_args!r}')
    words = shlex.split(sumo_args) if isinstance(sumo_args, str) else [str(word) for word in sumo_args]
    given = {}
    for option, value in _pairs(words, known):
        use = use_of(option)
        if use is Use.NEUTRALISED:
            raise ValueError(f"sumo_args cannot set --{option.name}: the env decides that itself")
        if use is Use.OUTPUT and not has_output_dir:
            raise ValueError(f"sumo_args names the output --{option.name}, so give output_dir for it")
        given[option] = _resolved(option, value, Path.cwd())
    return given


def refuse_unsupported(given: Mapping[Option, str]) -> None:
    for option, value in given.items():
        if use_of(option) is Use.REFUSED and value.lower() not in ("false", "0", "no", "off", "f", "-"):
            raise ValueError(f"SUMO's option {option.name} is not supported: {_REFUSED[option.name]}")


def _pairs(words: list[str], known: Mapping[str, Option]) -> Iterator[tuple[Option, str]]:
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            raise ValueError(f"sumo_args: expected an option such as --scale, not {word!r}")
        name, equals, value = word.lstrip("-").partition("=")
        option = _known(name, known, "sumo_args")
        if not equals and option.type == "BOOL" and (not words or words[0].startswith("-")):
            value = "true"
        elif not equals:
            if not words:
                raise ValueError(f"sumo_args: {word} needs a value")
            value = words.pop(0)
        yield option, value


def _known(name: str, known: Mapping[str, Option], source: str) -> Option:
    if name not in known:
        raise ValueError(f"{source}: SUMO has no option {name!r}")
    return known[name]


def _variable(match: re.Match) -> str:
    return os.environ.get(match[1], match[0])


def _resolved(option: Option, value: str, folder: Path) -> str:
    if use_of(option) is not Use.INPUT:
        return value
    paths = [folder / Path(unquote(name.strip())).expanduser() for name in value.split(",") if name.strip()]
    return ",".join(str(path if path.is_dir() else existing(option.name, path)) for path in paths)
