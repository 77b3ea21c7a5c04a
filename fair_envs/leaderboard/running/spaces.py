"""Search spaces: for each setting, a range such as "1e-4..1e-2:log" or choices such as "2,4,8"."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fair_envs.leaderboard.fingerprints import is_plain
from fair_envs.support.typed import literal
from fair_envs.views.stored import as_json

_FORMS = "write a range, as in 0.9..0.99, 1..8 or 1e-4..1e-2:log, or choices, as in 2,4,8"


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool
    whole: bool

    @property
    def samples(self) -> list[Any]:
        return [self.low, self.high]

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.whole else math.inf

    def distribution(self, optuna: Any) -> Any:
        kind = optuna.distributions.IntDistribution if self.whole else optuna.distributions.FloatDistribution
        return kind(self.low, self.high, log=self.log)

    def value(self, drawn: float) -> Any:
        """The value, rounded to about three significant figures so that it is easy to type."""
        return drawn if self.whole else min(max(float(f"{drawn:.{self._digits}g}"), self.low), self.high)

    @property
    def _digits(self) -> int:
        return 3 + max(0, math.ceil(math.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low)) - 0.3))

    def drawn(self, value: Any) -> float | None:
        return value if type(value) in (int, float) and self.low <= value <= self.high else None


@dataclass(frozen=True)
class Choices:
    samples: list[Any]

    @property
    def size(self) -> float:
        return len(self.samples)

    def distribution(self, optuna: Any) -> Any:
        """Numbers are ordinal, so that the sampler also favours the neighbours of a good one."""
        if _are_numbers(self.samples):
            return optuna.distributions.IntDistribution(0, len(self.samples) - 1)
        return optuna.distributions.CategoricalDistribution(range(len(self.samples)))

    def value(self, drawn: int) -> Any:
        return self.samples[drawn]

    def drawn(self, value: Any) -> int | None:
        return self.samples.index(value) if value in self.samples else None


Space = dict[str, Range | Choices]


def read_space(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> Space:
    """A range of whole numbers gives whole numbers, unless the setting's default is a fraction."""
    space: Space = {}
    for name, text in given.items():
        try:
            is_range = isinstance(text, str) and ".." in text and not re.search(r"\.\.[/\\]", text)
            space[name] = _range(text, defaults.get(name)) if is_range else _choices(text)
        except ValueError as error:
            raise ValueError(f"could not read the space {name}={text}: {error}") from None
    return space


def _range(text: str, default: Any) -> Range:
    span, *marks = (part.strip() for part in text.lower().split(":"))
    ends = [literal(end) for end in re.split(r"\.{2,3}", span)]
    if len(ends) != 2 or not _are_numbers(ends) or not set(marks) <= {"log", "int", "float"}:
        raise ValueError(_FORMS)
    low, high = ends
    if not -math.inf < low < high < math.inf or ("log" in marks and low <= 0):
        raise ValueError("a range must rise, and a logarithmic one must be above 0")
    default = next(iter(default.values()), None) if isinstance(default, dict) else default  # One for each kind of task.
    is_whole = type(default) is int or (type(low) is type(high) is int and not isinstance(default, float))
    if "int" in marks or (is_whole and "float" not in marks and not low % 1 and not high % 1):
        return Range(math.ceil(low), math.floor(high), "log" in marks, True)
    return Range(float(low), float(high), "log" in marks, False)


def _choices(given: Any) -> Choices:
    if isinstance(given, str):
        text = given.strip()
        text = text[1:-1] if re.fullmatch(r"\[[^\[\]]*\]|\{[^{}]*\}", text) else text
        if re.search(r"\d,0\d|;.*,|,.*;", re.sub(r"\(.*?\)|\[.*?\]", "", text)):
            raise ValueError("commas separate choices, so write 1000 for 1,000 and 0.5 for 0,5")
        parts = [part.strip() for part in re.findall(r"(?:\(.*?\)|\[.*?\]|[^,;])+", text)]
        given = [literal(part) for part in parts if part]
        if any(isinstance(value, str) and re.match(r"-?[.\d][\d.e]*\s*[-:\s]\s*[.\d]", value) for value in given):
            raise ValueError(_FORMS)
    if not isinstance(given, Iterable) or not is_plain(given := list(given)):
        raise ValueError(f"{_FORMS}, or give a list of numbers, words or lists")
    values = list({repr(value): value for value in as_json(given)}.values())
    if not values:
        raise ValueError(_FORMS)
    return Choices(sorted(values) if _are_numbers(values) else values)


def _are_numbers(values: list[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)
