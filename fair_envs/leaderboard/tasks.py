"""A task: an env, a welfare function and the episodes on which agents are scored."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.registration import domain_of, fast_options, find_env, is_domain, register
from fair_envs.core.users import Entitlements, anonymous_users, normalise_entitlements
from fair_envs.evaluation.heuristics import heuristics
from fair_envs.evaluation.rollouts import CRITERIA, MAX_EPISODES, evaluate_all
from fair_envs.evaluation.score import Score
from fair_envs.leaderboard.fingerprints import Code, is_plain, portable
from fair_envs.leaderboard.task_records import TaskRecord, title_of, weight_ratio
from fair_envs.support.inputs import pinned
from fair_envs.support.options import choice, flag, number, whole_number
from fair_envs.views.batch import EnvFacts, EnvSource, describe
from fair_envs.welfare import Welfare, from_dict, named, to_dict
from fair_envs.welfare.g3f import default_ratio
from fair_envs.welfare.names import named_with


class Task:
    """An env, a welfare function, and the episodes on which agents are scored.

    A run's score is 0 at the task's floor and 1 at its best. What you leave out comes from the env.

    Args:
        name: The task's name in results and reports.
        env: An env's id, "file.py:id", or a function that makes an env.
        entitlements: Each user's share, as a list, a dict by user, or text such as "north=70%,*=30%".
        welfare: A `Welfare`, or a name such as "nash".
        env_kwargs: The env's options.
        training_kwargs: The options that differ while training. With a list of them, each training episode draws
            one at random. They must all give the same users, spaces and episode length.
        tests: Held-out conditions by name, on which a trained agent is scored without training again. Each is a dict
            that may change `env_kwargs` (laid over the task's), `entitlements`, `welfare`, `episodes`, `floor`,
            `best` and `description`. A task with tests is ranked by its tests alone.
        episodes: How many episodes each run is scored on.
        own_episodes: Whether each training seed has that many episodes of its own, the same for every agent. An
            agent's mean then rests on more episodes at no more cost.
        evaluation_seed: Picks the episodes.
        criterion: Whether a user's return is their "average" reward a step, their "total" or their "discounted" one.
        gamma: The discount factor of the criterion "discounted".
        ex_post: Whether welfare is taken in each episode, and not of the mean return.
        window: A number of steps. Results then also hold the returns of each episode's consecutive windows.
        by_windows: Whether runs are scored by the mean welfare of those windows.
        floor: What scores 0: a heuristic's name, or a value of the welfare function.
        best: What scores 1, likewise. "auto" is the domain's exact optimum, its hindsight bound or else its tuned
            heuristic. With `None`, or an outside env, agents are scaled by each other.
        unit: The unit in which reports show a user's return, such as "seconds of waiting".
        unit_factor: What a return is multiplied by to be in that unit, such as -1 for a cost.
        description: A sentence or two for reports.
        version: Raise it when you change a task that has published results.
    """

    test = ""
    """The name of the held-out test that this is, for a task that `conditions` gave."""
    source = ""
    """The tasks file that it was read from."""

    def __init__(
        self,
        name: str,
        env: EnvSource,
        entitlements: Entitlements = None,
        *,
        welfare: Welfare | str = "g3f",
        env_kwargs: Mapping[str, Any] | None = None,
        training_kwargs: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        tests: Mapping[str, Mapping[str, Any]] | None = None,
        episodes: int = 20,
        own_episodes: bool = False,
        evaluation_seed: int = 2023,
        criterion: str | None = None,
        gamma: float = 0.99,
        ex_post: bool | None = None,
        window: int | None = None,
        by_windows: bool = False,
        floor: str | float = "random",
        best: str | float | None = "auto",
        unit: str = "",
        unit_factor: float = 1.0,
        description: str = "",
        version: int = 1,
    ) -> None:
        self._given = {key: value for key, value in locals().items() if key != "self"}
        for key, kinds in _KINDS.items():
            if not isinstance(self._given[key], kinds[0]):
                raise ValueError(f"{key} must be {kinds[1]}, not {self._given[key]!r}")
        if not name.strip():
            raise ValueError("a task's name must not be empty")
        if not isinstance(env, str) and not callable(env):
            raise ValueError(f"env must be an id or a function that makes a new env, not {env!r}")
        self.name, self.env, self.description, self.floor, self.best = name, find_env(env), description, floor, best
        self.env_kwargs, self.tests = pinned(env_kwargs or {})[0], _checked_tests(tests or {})
        self.training_mix = _checked_mix(training_kwargs)
        """The `training_kwargs` as a list, of which each training episode draws one."""
        self.training_kwargs: Any = self.training_mix if len(self.training_mix) > 1 else self.training_mix[0]
        self._given |= {key: getattr(self, key) for key in ("env", "env_kwargs", "training_kwargs", "tests")}
        self.window = None if window is None else whole_number("window", window, 1, 10**9)
        self.by_windows = flag("by_windows", by_windows)
        if self.by_windows and not self.window:
            raise ValueError("by_windows needs a window, as in window=500")
        self.unit, self.unit_factor = unit, number("unit_factor", unit_factor, -1e300, 1e300)
        self.episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
        self.own_episodes = flag("own_episodes", own_episodes)
        self.evaluation_seed = whole_number("evaluation_seed", evaluation_seed, 0, 2**52)
        self.version, self.gamma = whole_number("version", version, 0, 10**9), number("gamma", gamma, 0, 1)
        self._criterion = criterion and choice("criterion", criterion, CRITERIA)
        self._ex_post = None if ex_post is None else flag("ex_post", ex_post)

    def replace(self, **changes: Any) -> "Task":
        """The task with some of its arguments changed.

        Args:
            **changes: Arguments of `Task`.
        """
        if isinstance(changes.get("welfare"), Welfare):
            changes.setdefault("entitlements", None)
        elif "welfare" in changes and self._given["entitlements"] is None:
            changes.setdefault("entitlements", self.welfare.p)
        # A floor or a best that is a number holds only while runs are scored in the same way.
        if changes.keys() - _SCALE_INDEPENDENT - (set() if self.by_windows else {"window"}):
            for key, default in (("floor", "random"), ("best", "auto")):
                if isinstance(self._given[key], Real):
                    changes.setdefault(key, default)
        other = type(self)(**{**self._given, **changes})
        other.test = self.test
        return other

    @property
    def title(self) -> str:
        """Its name, followed by the test's if it is one, as in "junction/rush"."""
        return title_of(self.name, self.test)

    def conditions(self) -> list["Task"]:
        """The task as it trains, and then each of its held-out tests as a task of its own.

        An agent that runs on one of the latter trains on that condition, which makes it a specialist.
        """
        return [self, *self._tests]

    @cached_property
    def _tests(self) -> list["Task"]:
        found = []
        for name, changes in self.tests.items():
            options = changes.get("env_kwargs", {})
            mix = [{key: part[key] for key in part if key not in options} for part in self.training_mix]
            mix = list({repr(part): part for part in mix}.values())
            changed = {**changes, "env_kwargs": self.env_kwargs | options, "training_kwargs": mix, "tests": None}
            found.append(self.replace(**changed))
            found[-1].test = name
        return found

    def sweep(self, user: str | int, shares: Iterable[float]) -> list["Task"]:
        """One task for each share of a user. The other users split the rest as they did before.

        Args:
            user: The user's name or index.
            shares: That user's entitlements, each from 0 to 1.
        """
        users = self.facts.users
        if isinstance(user, str):
            user = users.index(choice("user", user, users))
        index = whole_number("user", user, 0, len(users) - 1)
        others = np.delete(self.welfare.p, index)
        others = others / others.sum() if others.any() else np.ones(len(others)) / len(others)
        if self.replace(entitlements=np.arange(1, len(users) + 1)).welfare.p[0] == 1 / len(users):
            raise ValueError(f"the welfare function of {self.name} takes no entitlements, so there is nothing to sweep")
        return [
            self.replace(
                name=f"{self.name}-p{100 * share:g}", entitlements=np.insert((1 - share) * others, index, share)
            )
            for share in (number("a share", share, 0, 1) for share in shares)
        ]

    @cached_property
    def welfare(self) -> Welfare:
        """The welfare function, with the task's entitlements."""
        function, shares = self._given["welfare"], self._given["entitlements"]
        if shares is None and isinstance(function, Welfare):
            return function
        if shares is None:
            shares = self._own_facts.entitlements
        else:  # A list needs no env, so that reports never start one.
            users = self._own_facts.users if isinstance(shares, Mapping | str) else anonymous_users(np.size(shares))
            shares = normalise_entitlements(shares, users)
        if isinstance(function, str):
            return named(function, shares)
        if to_dict(function).get("custom"):
            return function if np.array_equal(function.p, shares) else function.with_entitlements(shares)
        if len(shares) != function.n_users:
            return _with_other_users(function, shares)
        return function.with_entitlements(shares)

    @property
    def welfare_object(self) -> Welfare | None:
        """The welfare function, unless it was given by name."""
        return self.welfare if isinstance(self._given["welfare"], Welfare) else None

    @cached_property
    def _own_facts(self) -> EnvFacts:
        first, *others = (describe(self.env, self.env_kwargs | part) for part in self.training_mix)
        for part, facts in zip(self.training_mix[1:], others, strict=True):
            differing = [key for key in _ALIKE_IN_A_MIX if getattr(facts, key) != getattr(first, key)]
            if part.get("max_episode_steps") != self.training_mix[0].get("max_episode_steps"):
                differing.append("max_episode_steps")
            if differing:
                raise ValueError(
                    f"the training_kwargs {part} change the {differing[0]}, which must be the same for all"
                )
        return first

    @cached_property
    def facts(self) -> EnvFacts:
        """The training env's facts, with the task's entitlements, criterion, `gamma` and `ex_post`."""
        own = self._own_facts
        self.welfare.check_users(own.users)
        ex_post = own.ex_post if self._ex_post is None else self._ex_post
        criterion = self._criterion or own.criterion
        return dataclasses.replace(
            own, entitlements=self.welfare.p, criterion=criterion, gamma=self.gamma, ex_post=ex_post
        )

    @cached_property
    def heuristics(self) -> dict[str, Callable[..., Any]]:
        """The functions that build the env's hand-designed policies."""
        return heuristics(self.env, self.options(training=True))

    def options(self, *, training: bool) -> dict[str, Any]:
        """What the env is made with.

        Args:
            training: Whether it is the training env, or the first of them if there are several.
        """
        return self._options(self.training_mix[0] if training else {})

    def training_options(self) -> list[dict[str, Any]]:
        """What each of the training envs is made with."""
        return list(map(self._options, self.training_mix))

    def _options(self, further: dict[str, Any]) -> dict[str, Any]:
        return self.env_kwargs | further | ({"entitlements": self.welfare.p} if is_domain(self.env) else {})

    def evaluate(self, policies: list[Any], seeds: Sequence[int] | None = None) -> list[Score]:
        """Score policies on the task's episodes.

        Args:
            policies: The policies.
            seeds: Each one's training seed, which picks its episodes under `own_episodes`. By default it is 0.
        """
        scores = evaluate_all(
            policies,
            self.env,
            episodes=self.episodes,
            seed=self.evaluation_seed,
            welfare=self.welfare,
            env_kwargs=self.options(training=False),
            criterion=self.facts.criterion,
            gamma=self.gamma,
            blocks=seeds if self.own_episodes else None,
            window=self.window,
        )
        return [dataclasses.replace(score, ex_post=self.facts.ex_post, by_windows=self.by_windows) for score in scores]

    def code(self) -> Code:
        """The user's code that the task runs."""
        spec, domain = self._registration()
        makers = [domain] if domain else [spec.entry_point] if spec else [self.env]
        modules = [maker.partition(":")[0] for maker in makers if isinstance(maker, str)]
        registered = spec and (spec.kwargs, spec.max_episode_steps, spec.additional_wrappers)
        function = self.welfare if to_dict(self.welfare).get("custom") else None
        options = [*self.env_kwargs.values(), *(option for part in self.training_mix for option in part.values())]
        objects = [option for option in options if not is_plain(option)]
        code = Code(type(self), makers, registered, function, objects, modules=modules)
        code.is_users |= bool(objects) or not isinstance(self.env, str)
        return code

    def files(self) -> dict[str, str]:
        """The checksum of each file that the options name or the domain declares, by its path."""
        read = describe(self.env, self.options(training=False)).files
        for options in self.training_options() if self.training_kwargs else ():
            read += describe(self.env, options).files
        named = {path: known for part in self.training_mix for path, known in pinned(part)[1].items()}
        return pinned(self.env_kwargs, read)[1] | named

    def record(self, code: Code, files: Mapping[str, str]) -> TaskRecord:
        """The task as a result file holds it.

        Args:
            code: What `code` gave.
            files: What `files` gave, with any others that the env read.
        """
        return TaskRecord(
            **self._stated(files),
            gamma=self.gamma if self.facts.criterion == "discounted" else None,
            code=code.digest if code.is_users else "",
            files=sorted([Path(path).name, checksum] for path, checksum in files.items()),
            description=self.full_description,
            has_tests=bool(self.tests),
            unit=self.unit,
            unit_factor=self.unit_factor,
        )

    @property
    def full_description(self) -> str:
        """The env's description, and then the task's."""
        return f"{self.facts.description} {self.description}".strip()

    def matches(self, record: TaskRecord) -> bool:
        """Whether a record is of this task.

        Args:
            record: The task of a stored result.
        """
        ours = TaskRecord(**self._stated({}), gamma=record.gamma, files=record.files)
        return ours.identity() == record.identity()

    def _stated(self, files: Mapping[str, str]) -> dict[str, Any]:
        # Files are stored by name and checksum, not by path, so that a study can move to another folder.
        def located(value: Any) -> Any:
            if isinstance(value, list):
                return [located(part) for part in value]
            return Path(value).name if isinstance(value, str) and value in files else value

        def stored(options: Mapping[str, Any]) -> dict[str, Any]:
            return {option: located(value) for option, value in portable(options).items()}

        mix = list(map(stored, self.training_mix))
        return {
            "name": self.name,
            "env": self.env if isinstance(self.env, str) else getattr(self.env, "__name__", type(self.env).__name__),
            "welfare": to_dict(self.welfare),
            "env_kwargs": stored(self.env_kwargs),
            "training_kwargs": mix if len(mix) > 1 else mix[0],
            **{key: getattr(self, key) for key in ("episodes", "own_episodes", "evaluation_seed", "version")},
            **{key: getattr(self, key) for key in ("test", "window", "by_windows")},
            "criterion": self._criterion or self.facts.criterion,
            "ex_post": self.facts.ex_post if self._ex_post is None else self._ex_post,
        }

    def _registration(self) -> tuple[Any, Any]:
        if not isinstance(self.env, str):
            return None, None
        self.facts  # noqa: B018 - making the env names the cause of a wrong id.
        return gym.spec(self.env), domain_of(self.env) if is_domain(self.env) else None

    def __reduce__(self) -> tuple:
        """An id that a script registered is unknown to a worker, so its registration is pickled too."""
        return _rebuilt, (type(self), self._given, *self._registration(), fast_options(self.env)), {"test": self.test}

    def __repr__(self) -> str:
        return f"Task({self.title!r}, {self.env!r}, welfare={self._given['welfare']!r})"


_KINDS: dict[str, tuple[Any, str]] = {
    "name": (str, "text"),
    "description": (str, "text"),
    "welfare": (Welfare | str, 'a Welfare, such as Nash([1, 1]), or a name, such as "nash"'),
    "env_kwargs": (Mapping | None, "a table of options"),
    "training_kwargs": (Mapping | list | tuple | None, "a table of options, or a list of them"),
    "tests": (Mapping | None, 'a table of conditions by name, as in {"rush": {"env_kwargs": {...}}}'),
    "unit": (str, "text"),
    "floor": (str | Real, "a heuristic's name or a number"),
    "best": (str | Real | None, "a heuristic's name or a number"),
}
_SCALE_INDEPENDENT = {
    *("name", "description", "version", "training_kwargs", "floor", "best"),
    *("episodes", "own_episodes", "evaluation_seed", "tests", "unit", "unit_factor"),
}
_ALIKE_IN_A_MIX = ("users", "observation_space", "action_space", "can_jam")
TEST_KEYS = ("env_kwargs", "entitlements", "welfare", "episodes", "floor", "best", "description")
MAX_TESTS = MAX_TRAINING_ENVS = 100


def _checked_tests(tests: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    if len(tests) > MAX_TESTS:
        raise ValueError(f"a task may have {MAX_TESTS} tests, not {len(tests):,}")
    checked = {}
    for name, given in tests.items():
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"a test's name must be text that is not empty, not {name!r}")
        if not isinstance(given, Mapping):
            raise ValueError(f'the test {name} must be a table, as in {{"entitlements": [1, 3]}}, not {given!r}')
        checked[name] = changes = {choice("test key", key, TEST_KEYS): value for key, value in given.items()}
        if not isinstance(changes.get("env_kwargs", {}), Mapping):
            raise ValueError(f"the env_kwargs of the test {name} must be a table of options")
        if "env_kwargs" in changes:
            changes["env_kwargs"] = pinned(changes["env_kwargs"])[0]
    return checked


def _checked_mix(given: Any) -> list[dict[str, Any]]:
    mix = list(given) if isinstance(given, list | tuple) else [given or {}]
    if not 1 <= len(mix) <= MAX_TRAINING_ENVS or not all(isinstance(part, Mapping) for part in mix):
        raise ValueError(f"a list of training_kwargs must hold 1 to {MAX_TRAINING_ENVS} tables of options")
    return [pinned(part)[0] for part in mix]


def _with_other_users(function: Welfare, shares: np.ndarray) -> Welfare:
    """The function for another number of users. Rank weights keep their ratio, unless they are the default."""
    stored = to_dict(function)
    if stored["kind"] == "MaxMin":
        return named_with("maxmin", shares)
    if "w" in stored:
        if (ratio := weight_ratio(stored)) is None:
            raise ValueError(
                f"the rank weights are for {function.n_users} users, not {len(shares)}: give a welfare too"
            )
        stored["w"] = None if np.isclose(ratio, default_ratio(function.n_users)) else ratio ** np.arange(len(shares))
    return from_dict(stored, shares)


def _rebuilt(kind: type[Task], given: dict[str, Any], spec: Any, domain: Any, fast: dict[str, Any]) -> Task:
    if spec is not None and domain is None:
        import mo_gymnasium  # noqa: F401 - it must register its ids first, or it warns of replacing them.
    if isinstance(maker := domain or (spec and spec.entry_point), str):
        import_module(maker.partition(":")[0])  # Likewise if this module registers the id.
    if domain is not None and not (is_domain(spec.id) and domain_of(spec.id) == domain):
        gym.registry.pop(spec.id, None)
        register(spec.id, domain, fast_options=fast)
    if spec is not None:
        gym.registry[spec.id] = spec
    return kind(**given)
