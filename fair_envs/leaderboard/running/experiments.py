"""Turning a user's request into experiments, each of which is a task, an agent and a budget."""

import copy
import inspect
import json
import os
import re
import warnings
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from fair_envs.core.policy import argument_names
from fair_envs.core.registration import is_domain
from fair_envs.leaderboard import anchors
from fair_envs.leaderboard.entries import Entrant, load_agent, registered
from fair_envs.leaderboard.fingerprints import SHIPPED, Code, is_plain, portable
from fair_envs.leaderboard.running.probe import probing
from fair_envs.leaderboard.suites import TASKS, is_city
from fair_envs.leaderboard.task_records import TaskRecord
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.options import choice, plain, whole_number

MAX_SEEDS = 1_000
Seeds = int | str | Iterable[int]
Settings = Mapping[str, Any] | str | os.PathLike | None


class PreparedTask:
    """A task with the state of its code and files at the start of a run. Without a `folder` it gets no anchors."""

    def __init__(self, task: Task, folder: Path | None = None) -> None:
        self.task, self.code, self.files = task, task.code(), task.files()
        self.tests = [_prepared_test(test, folder) for test in task.conditions()[1:]]
        if is_domain(task.env) and not self.code.is_users:
            self.record = self._recorded(folder, partial(anchors.compute, task))
            return
        with probing(task, self.code) as probe:
            read = probe.call("files")
            self.files |= {path: read[path] for path in read if os.path.abspath(path) not in self.files}
            self.record = self._recorded(folder, partial(probe.call, "anchors"))

    def _recorded(self, folder: Path | None, measure: Callable[[], anchors.Anchors]) -> TaskRecord:
        record = self.task.record(self.code, self.files)
        return record if folder is None else replace(record, anchors=anchors.find(self.task, record, folder, measure))

    @property
    def conditions(self) -> list["PreparedTask"]:
        return [self, *self.tests]

    def varied(self, **changes: Any) -> "PreparedTask":
        """The task with other arguments, and the same code, files and anchors."""
        other = copy.copy(self)
        other.task = self.task.replace(**changes)
        other.record = replace(other.task.record(self.code, self.files), anchors=self.record.anchors)
        return other

    @cached_property
    def recipes(self) -> dict[str, dict[str, Any]]:
        return anchors.recipes(self.task, self.record.anchors)


def _prepared_test(test: Task, folder: Path | None) -> PreparedTask:
    try:
        test.facts  # noqa: B018 - this makes the env.
    except ValueError as error:
        raise ValueError(f"the test {test.title}: {error}") from error
    return PreparedTask(test, folder)


class Entry:
    """An agent under a name, with its settings."""

    def __init__(self, spec: Any, name: str | None = None, settings: Mapping[str, Any] | None = None) -> None:
        if isinstance(spec, str) and ":" not in spec:
            spec = choice("agent", spec, sorted(registered()))
        self._spec, self.agent = spec, load_agent(spec)
        if not callable(self.agent):
            raise ValueError(f"the agent {spec!r} must be a class or a function that takes a job")
        self.is_baseline = any(kind.__module__.startswith("baselines.") for kind in type(self.agent).__mro__)
        inner = self.agent.algorithm if self.is_baseline else self.agent
        inner = inner.func if isinstance(inner, partial) else inner
        is_registered = isinstance(spec, str) and ":" not in spec
        self.own_name = spec if is_registered else _name_of(self.agent, inner)
        self.named_as = spec if isinstance(spec, str) else getattr(spec, "named_as", "")
        """What names it in a command."""
        self.paper = paper if isinstance(paper := getattr(inner, "paper", ""), str) else ""
        self.name, self.settings = name or self.own_name, dict(settings or {})
        self._package = (getattr(inner, "__module__", None) or "").partition(".")[0]
        is_described = self._package not in SHIPPED
        stated = self.agent.description if self.is_baseline else ""
        self.description = stated or " ".join((inner.__doc__ or "").strip().split("\n\n")[0].split()) * is_described

    def varied(self, name: str, settings: Mapping[str, Any]) -> "Entry":
        return Entry(self._spec, name, settings)

    def as_published(self, without: Container[str] = ()) -> "Entry":
        """The entry with its agent's `paper_settings` as defaults, except those in `without`."""
        published = getattr(self.agent, "paper_settings", None)
        if not isinstance(published, Mapping):
            raise ValueError(f"{self.name} has no paper_settings: run it without them")
        return self.varied(self.name, {key: published[key] for key in published if key not in without} | self.settings)

    @cached_property
    def config(self) -> dict[str, Any]:
        """Its settings with its defaults spelled out, some of which may depend on the task."""
        return self.config_on(None)

    def config_on(self, task: Task | None) -> dict[str, Any]:
        """The settings that a run on the task uses, as a file holds them."""
        config, defaults = getattr(self.agent, "config", None), getattr(self.agent, "defaults", None)
        if callable(config) and "task" in argument_names(config):
            used = config(self.settings, task=task)
        else:
            used = {**(defaults if isinstance(defaults, Mapping) else {}), **self.settings}
        return portable({"agent": self.own_name, **used} if self.is_baseline else used)

    @cached_property
    def code(self) -> Code:
        objects = {key: value for key, value in self.settings.items() if not is_plain(value)}
        # This project's files are not searched for imports, so its entries list their libraries.
        libraries = getattr(self.agent, "libraries", ()) if self._package in SHIPPED else ()
        return Code(self.agent, objects, modules=libraries, own=[self._package])

    def fits(self, task: Task) -> bool:
        if hasattr(self.agent, "fits") and not self.agent.fits(task.facts):
            return False
        same_users = all(len(test.facts.users) == len(task.facts.users) for test in task.conditions())
        return same_users or getattr(self.agent, "serves_any_users", True)


def _name_of(agent: Entrant, inner: Any) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) and name else getattr(inner, "__name__", type(inner).__name__)


@dataclass(frozen=True)
class Experiment:
    """The runs behind one result file."""

    task: PreparedTask
    entry: Entry
    budget: int
    seeds: tuple[int, ...]


class SettingsByAgent(dict[str, dict[str, Any]]):
    """Each agent's own settings, by its name: what `tune` returns."""


def read_settings(given: Settings) -> Mapping[str, Any]:
    """A JSON file holds settings for every agent, or {"agents": {name: settings}} as `tune` writes it."""
    if given is None or isinstance(given, Mapping):
        return given if given is not None else {}
    path = Path(given).expanduser()
    path = path / "best.json" if path.is_dir() else path
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    match content:
        case {"agents": dict(agents)} if all(isinstance(part, dict) for part in agents.values()):
            return SettingsByAgent(agents)
        case dict():
            return content
    raise ValueError(f'{path} must hold settings by name, as in {{"learning_rate": 0.001}}')


def named_agents(agents: Any) -> list[tuple[str | None, Any]]:
    if isinstance(agents, Mapping):
        return [(str(name), agent) for name, agent in agents.items()]
    return [(None, agent) for agent in (agents if isinstance(agents, list | tuple) else [agents])]


def entries_of(agents: Any) -> list[Entry]:
    """An entry for each agent that is not a heuristic. Only a task can supply those."""
    return [Entry(spec, name) for name, spec in named_agents(agents) if not _is_heuristic(spec)]


def plan(
    agents: Any,
    tasks: list[PreparedTask],
    budgets: list[int],
    seeds: tuple[int, ...],
    settings: Mapping[str, Any],
    overrides: Mapping[str, Any],
    paper_settings: bool = False,
) -> list[Experiment]:
    """Every agent on every task that it fits. `overrides` go on top of each agent's `settings`."""
    heuristics = [(name, spec) for name, spec in named_agents(agents) if _is_heuristic(spec)]
    entries = entries_of(agents)
    if isinstance(settings, SettingsByAgent):
        entries = [entry.varied(entry.name, {**own, **overrides}) for entry, own in _tuned(entries, settings)]
        shared = overrides
    else:
        shared = {**settings, **overrides}
        entries = [entry.varied(entry.name, shared) for entry in entries]
    entries = [entry.as_published() if paper_settings else entry for entry in entries]
    experiments = [
        Experiment(task, entry, budget, seeds)
        for entry in entries
        for task in tasks
        if entry.fits(task.task)
        for budget in budgets
    ]
    untrained = [one for name, spec in heuristics for one in _heuristics(spec, name, tasks, seeds, shared)]
    unused = shared.keys() - {key for experiment in untrained for key in experiment.entry.settings}
    if untrained and unused and not entries:
        names = ", ".join(dict.fromkeys(experiment.entry.name for experiment in untrained))
        raise ValueError(f"{min(unused)!r} is not a setting of {names}")
    if not experiments and not untrained:
        raise ValueError(
            "none of these agents fits any of these tasks; joint and continuous actions need ppo, a2c or dual-ppo"
        )
    ran = {experiment.entry.name for experiment in experiments}
    for entry in entries:
        if entry.name not in ran:
            warnings.warn(f"{entry.name} fits none of these tasks, so it does not run", stacklevel=3)
    return experiments + untrained


def _tuned(entries: list[Entry], settings: SettingsByAgent) -> list[tuple[Entry, Mapping[str, Any]]]:
    found = [(entry, settings.get(entry.name, settings.get(entry.own_name))) for entry in entries]
    missing = ", ".join(entry.name for entry, own in found if own is None)
    message = f"the tuned settings are for {', '.join(settings)}, and not for {missing}"
    if missing and all(own is None for _, own in found):
        raise ValueError(message)
    if missing:
        warnings.warn(f"{message}, whose defaults are used", stacklevel=4)
    return [(entry, own or {}) for entry, own in found]


def _is_heuristic(spec: Any) -> bool:
    return isinstance(spec, str) and ":" not in spec and plain(spec) not in map(plain, registered())


def _heuristics(
    spec: str, name: str | None, tasks: list[PreparedTask], seeds: tuple[int, ...], settings: Mapping[str, Any]
) -> list[Experiment]:
    """One heuristic or all "heuristics". Each takes those of the `settings` that it knows."""
    known = {found for task in tasks for found in task.recipes} | {"heuristics"}
    if plain(spec) not in map(plain, known):  # It may belong to a task that was not chosen.
        others = (task for task in TASKS.values() if not is_city(task))
        known.update(*(anchors.recipes(task, anchors.stored().get(task.name)) for task in others))
    spec = choice("agent", spec, [*sorted(registered()), *sorted(known)])
    experiments = []
    for task in tasks:
        builders = task.task.heuristics
        for rule, recipe in task.recipes.items():
            if spec in (rule, "heuristics"):
                builder = builders.get(recipe["name"])
                options = inspect.signature(builder).parameters if builder else {}
                defaults = {key: one.default for key, one in options.items() if one.default is not one.empty}
                taken = {key: value for key, value in settings.items() if key in options and rule in builders}
                agent = anchors.Heuristic(rule, recipe, portable(defaults if rule in builders else defaults | recipe))
                entry = Entry(agent, name if name and spec == rule else rule, taken)
                experiments.append(Experiment(task, entry, 0, seeds if task.task.own_episodes else (0,)))
    return experiments


def budgets_of(steps: int | Iterable[int]) -> list[int]:
    given = steps if isinstance(steps, Iterable) else [steps]
    return list(dict.fromkeys(whole_number("steps", budget, 1, 10**12) for budget in given))


def seeds_of(seeds: Seeds, first: int = 0) -> tuple[int, ...]:
    """A count from `first`, the seeds themselves, or text: "10" is a count, and "100-104" and "3,5,8" are seeds."""
    if isinstance(seeds, str):
        seeds = _typed_seeds(seeds)
    if not isinstance(seeds, Iterable):
        return tuple(range(first, first + whole_number("the number of seeds", seeds, 1, MAX_SEEDS)))
    chosen = [whole_number("a seed", seed, 0, 2**32 - 1) for seed, _ in zip(seeds, range(MAX_SEEDS + 1), strict=False)]
    if not 1 <= len(chosen) <= MAX_SEEDS or len(set(chosen)) < len(chosen):
        raise ValueError(f"seeds must be 1 to {MAX_SEEDS:,} different numbers")
    return tuple(sorted(chosen))


def _typed_seeds(text: str) -> int | Iterable[int]:
    if text.strip().isdecimal():
        return int(text)
    parts = re.split(r"[,;\s]+", re.sub(r"\s*(-|–|\.\.)\s*", "-", text.strip("[]() ,")))
    spans = [re.fullmatch(r"(\d+)(?:-(\d+))?", part) for part in parts]
    if not all(span and int(span[1]) <= int(span[2] or span[1]) for span in spans):
        raise ValueError(f"could not read the seeds {text!r}; write a count (10), a range (100-104) or a list (3,5,8)")
    return (seed for span in spans if span for seed in range(int(span[1]), int(span[2] or span[1]) + 1))
