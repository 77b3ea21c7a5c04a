"""Settings: frozen dataclasses whose fields are checked against their types and ranges."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from types import UnionType
from typing import Any, ClassVar, Literal, Self, Union, get_args, get_origin, get_type_hints

from gymnasium.spaces import Box

from baselines.training.describing import AgentHelp
from fair_envs.support.options import choice, flag, number, refuse_unknown, whole_number
from fair_envs.views.batch import EnvFacts

MOST_GAMMA = 0.9999


def setting(default: Any, low: float = -math.inf, high: float = math.inf, *, fixed: bool = False) -> Any:
    """A field of an agent's `Config`.

    Args:
        default: Its value, or `by_task(...)`.
        low: The least number that it may be.
        high: The greatest.
        fixed: Whether it shapes the agent when that is built, and so cannot change afterwards.
    """
    return field(default=default, metadata={"range": (low, high)} | ({"fixed": True} if fixed else {}))


@dataclass(frozen=True)
class ByTask:
    """A default that depends on the task: the value of the first of its `cases` whose trait the task has."""

    otherwise: Any
    cases: tuple[tuple[str, Any], ...]

    def pick(self, traits: Collection[str]) -> Any:
        return next((value for trait, value in self.cases if trait in traits), self.otherwise)

    def __str__(self) -> str:
        return "".join(f"{value} if {trait}, " for trait, value in self.cases) + f"otherwise {self.otherwise}"


def by_task(continuing: Any, episodic: Any, **cases: Any) -> Any:
    """A default that depends on the task.

    Args:
        continuing: The value for tasks that are scored by their reward per step.
        episodic: The value for those that are scored by an episode's sum.
        **cases: Values for other traits of a task, such as `continuous=` for a Box of actions. The first that fits
            counts, after `episodic`.
    """
    return by_traits(continuing, episodic=episodic, **cases)


def by_traits(otherwise: Any, **cases: Any) -> Any:
    return ByTask(otherwise, tuple(cases.items()))


def traits_of(facts: EnvFacts) -> set[str]:
    holds = {
        "episodic": facts.criterion != "average",
        "discounted": facts.criterion == "discounted",
        "continuous": isinstance(facts.action_space, Box),
    }
    return {trait for trait, is_true in holds.items() if is_true}


@dataclass(frozen=True)
class Settings:
    """Fields that are checked, and may depend on the task."""

    def __post_init__(self) -> None:
        for name, (kind, limits) in _declared(type(self)).items():  # type: ignore[arg-type]
            object.__setattr__(self, name, _checked(name, getattr(self, name), kind, limits))

    def for_task(self, traits: Collection[str]) -> Self:
        """With one value for every setting."""
        return replace(self, **{name: x.pick(traits) for name, x in vars(self).items() if isinstance(x, ByTask)})


class Configured:
    """A part that reads its own `settings`, which the agent replaces when it gets a new config."""

    settings: Any


@dataclass(frozen=True)
class Config(Settings):
    """The settings of every agent."""

    hidden: int = setting(64, 1, 2048, fixed=True)
    """The units in each layer of the default network."""
    layers: int = setting(2, 1, 8, fixed=True)
    """The hidden layers of the default network."""
    gamma: float = setting(0.99, 0, MOST_GAMMA)
    """The discount factor. A task with the criterion "discounted" gives its own as the default."""
    learning_rate: float = setting(1e-3, 0, 1e9)
    """Adam's step size at the start. It falls linearly to zero."""
    max_grad_norm: float = setting(0.0, 0, 1e9)
    """Each seed's gradient is clipped to this length. 0 is no clip."""
    huber: bool = True
    """Whether values are fitted by the Huber loss, or else by the squared error."""
    value_scale: float = setting(10.0, 1e-3, 1e6, fixed=True)
    """One unit of a value network's output, in standard deviations of the reward."""
    integer_levels: int = setting(64, 0, 512, fixed=True)
    """An integer in a Box observation that has up to this many values is also given one-hot."""
    jam_scale: float = setting(1.0, 1e-3, 1e3, fixed=True)
    """In an env that can jam, unbounded observations are not standardised, and are multiplied by this instead."""
    action_masks: bool = True
    """Whether the agent keeps to the env's mask of allowed actions, where it has one."""
    restarts: bool = True
    """Whether training cuts episodes short, as `fair_envs.Restarts` does."""
    restart_every: int | None = setting(None, 1, 10**12)
    """In a task with no end and no schedule, each env restarts this often."""
    threads: int = setting(1, 1, 256)
    """Torch's threads while training. They help only in large networks."""


class HasConfig:
    """A class with settings. A subclass may add to its `Config`, or only give other `defaults`."""

    Config: ClassVar[Any] = Settings
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Values that replace the defaults of the parent's settings."""

    def __init_subclass__(cls) -> None:
        if "Config" in vars(cls):
            _complete(cls.Config, super(cls, cls).Config)  # type: ignore[misc]
        if "defaults" in vars(cls):
            cls.Config = _with_defaults(cls.Config, cls.defaults, cls)
        if text := vars(cls).get("__doc__"):
            cls.__doc__ = AgentHelp(text)

    @classmethod
    def check_settings(cls, options: Mapping[str, Any]) -> Any:
        refuse_unknown(cls.__name__, cls.Config, options)
        return cls.Config(**options)


def _complete(config: type, parent: type) -> None:
    """Make an agent's own `Config` a dataclass if it is not one yet, and refuse what would be silently ignored."""
    if not issubclass(config, Config if issubclass(parent, Config) else Settings):
        raise TypeError(f"{config.__qualname__} must extend its parent's settings, {parent.__qualname__}")
    if "__dataclass_fields__" not in vars(config):
        dataclass(frozen=True)(config)
    for name, value in vars(config).items():
        is_plain = isinstance(value, int | float | str | tuple) and name[0].islower()
        if is_plain and name not in vars(config).get("__annotations__", {}):
            raise TypeError(
                f"{config.__qualname__}.{name} needs a type, as in {name}: {type(value).__name__} = {value!r}"
            )


def refuse_changes(old: Settings, new: Settings) -> None:
    for name in _marked(type(old), "fixed"):
        if getattr(old, name, None) != getattr(new, name, None):
            raise ValueError(f"{name} cannot change once the agent is built")


def _with_defaults(config: type, defaults: Mapping[str, Any], owner: type) -> type:
    """The `owner`'s `Config`: a subclass of `config` that differs in its defaults alone."""
    refuse_unknown(f"{owner.__name__}.defaults", config, defaults)
    kinds = _declared(config)
    names = {"__module__": owner.__module__, "__qualname__": f"{owner.__qualname__}.Config", "__doc__": config.__doc__}
    body = {**names, **defaults, "__annotations__": {name: kinds[name][0] for name in defaults}}
    return dataclass(frozen=True)(type("Config", (config,), body))


def _marked(config: type, key: str) -> dict[str, Any]:
    """What `setting` gave each field under this key, in the class or in a parent."""
    parents = [parent for parent in reversed(config.__mro__) if issubclass(parent, Settings)]
    return {entry.name: entry.metadata[key] for p in parents for entry in fields(p) if key in entry.metadata}


@cache
def _declared(config: type) -> dict[str, tuple[Any, tuple | None]]:
    """Each field's type and range. A subclass that only changes a default keeps its parent's range."""
    ranges, kinds = _marked(config, "range"), get_type_hints(config)
    return {entry.name: (kinds[entry.name], ranges.get(entry.name)) for entry in fields(config)}


def _checked(name: str, value: Any, kind: Any, limits: tuple | None) -> Any:
    if isinstance(value, ByTask):
        return value
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        others = [part for part in parts if part is not type(None)]
        if value is None and len(others) < len(parts):
            return None
        return _checked(name, value, others[0] if len(others) == 1 else Any, limits)
    if origin in (tuple, list):
        items = value if isinstance(value, tuple | list) else [value]
        kinds = parts if origin is tuple and parts and parts[-1] is not ... else (parts or (Any,))[:1] * len(items)
        if len(kinds) != len(items):
            raise ValueError(f"{name} must have {len(kinds)} values, not {value!r}")
        return origin(_checked(name, item, part, limits) for item, part in zip(items, kinds, strict=True))
    if origin is Literal:
        return parts[list(map(str, parts)).index(choice(name, str(value), map(str, parts)))]
    if kind is bool:
        return flag(name, value)
    if kind is int:
        low, high = limits or (-math.inf, math.inf)
        return whole_number(name, value, max(low, -(2**63)), min(high, 2**63))
    if kind is float:
        return number(name, value, *(limits or (-math.inf, math.inf)))
    if not isinstance(value, str) and (kind is str or not isinstance(value, int | float | tuple | list | dict | None)):
        wanted = "text" if kind is str else "a number, a flag, text or a tuple, so that a checkpoint can hold it"
        raise ValueError(f"{name} must be {wanted}, not {value!r}")
    return value
