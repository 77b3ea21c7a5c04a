"""Tasks from a TOML file: a table for each, with the arguments of `Task`."""

import inspect
import os
import re
import tomllib
from abc import ABCMeta
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym

from fair_envs.core.registration import find_env
from fair_envs.leaderboard.anchors import heuristic_named
from fair_envs.leaderboard.tasks import TEST_KEYS, Task
from fair_envs.support import typed
from fair_envs.support.loading import load_object
from fair_envs.support.options import choice, plain
from fair_envs.welfare import Welfare

MAX_BYTES = 1_000_000
_KEYS = [*inspect.signature(Task).parameters, "base", "sweep"]
_LITERALS = {
    *("episodes", "own_episodes", "evaluation_seed", "version", "gamma", "ex_post"),
    *("floor", "best", "window", "by_windows", "unit_factor"),
}
_OPTIONS = ("env_kwargs", "training_kwargs")
_ORDER = {"welfare": -1, "by_windows": 1, "tests": 2, "floor": 3, "best": 3}
"""Each key is applied after those that it depends on, whatever their order in the file. The others have 0."""


def read_tasks(file: str | os.PathLike, known: Mapping[str, Task]) -> list[Task]:
    """The tasks in a file. A task's `base` is one of the `known` ones, or one from earlier in the file."""
    path = Path(file).expanduser()
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        text = path.read_text("utf-8-sig")
        content = tomllib.loads(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        lines, (cause, _, place) = text.rstrip().split("\n"), str(error).rpartition(" (at ")
        line = min(len(lines), int(found[1])) if (found := re.match(r"line (\d+)", place)) else len(lines)
        raise ValueError(f"{path}, line {line}: {lines[line - 1][:200]!r} is not TOML: {cause}") from None
    source, tasks = _Source(path, text), dict[str, Task]()
    for name, table, start in source.tables(content):
        for task in source.tasks(name, table, start, {**known, **tasks}):
            with source.at_line(start):
                if tasks.setdefault(task.name, task) is not task:
                    raise ValueError(f"two tasks are named {task.name!r}")
            task.source = os.fspath(file)
    if not tasks:
        raise ValueError(f'{path} holds no task; one starts with a line such as [rooms], then env = "four-room-v0"')
    return list(tasks.values())


def _listed(options: Any) -> list[dict[str, Any]]:
    return options if isinstance(options, list) else [options]


class _Source:
    """A file's tables, with line numbers for errors. The parser gives none, so the text is searched."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.lines = path, text.split("\n")

    def find(self, pattern: str, start: int = 0) -> int:
        return next((at for at in range(start, len(self.lines)) if re.match(pattern, self.lines[at])), start)

    def key(self, name: str, start: int = 0) -> int:
        """Where a key is set, or its table begins."""
        return self.find(rf"""\s*(\[+([^\]]*\.)?\s*)?["']?{re.escape(name)}["']?\s*[=.\]]""", start)

    @contextmanager
    def at_line(self, line: int) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, OSError, ImportError, gym.error.Error) as error:
            raise ValueError(f"{self.path}, line {line + 1}: {error}") from error

    def tables(self, content: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], int]]:
        """[name], [tasks.name], [[tasks]] with a name in each, or one task with no heading."""
        if any(plain(key) in ("env", "base") and isinstance(value, str) for key, value in content.items()):
            yield self.path.stem, content, 0
            return
        for name, value in content.items():
            start = self.key(name)
            if isinstance(value, list) and all(isinstance(part, dict) for part in value):
                for part in value:
                    yield "", part, start
                    start = self.find(r"\s*\[\[", start + 1)
            elif not isinstance(value, dict):
                with self.at_line(start):
                    raise ValueError(f"{name} belongs to no task: put it under a heading such as [rooms]")
            elif plain(name) in ("task", "tasks") and all(isinstance(part, dict) for part in value.values()):
                yield from ((inner, part, self.key(inner, start)) for inner, part in value.items())
            else:
                yield name, value, start

    def tasks(self, name: str, table: dict[str, Any], start: int, known: Mapping[str, Task]) -> list[Task]:
        given, lines = dict[str, Any](), dict[str, int]()
        for written, value in table.items():
            with self.at_line(line := self.key(written, start)):
                key = choice("key", written, _KEYS)
                if key in given:
                    raise ValueError(f"{key} is given twice")
                given[key], lines[key] = self.value(key, value), line
        sweep, base = given.pop("sweep", None), given.pop("base", None)
        with self.at_line(lines.get("base", lines.get("env", start))):
            if base is None and "env" not in given:
                raise ValueError(f'the task {name} needs an env, as in env = "four-room-v0"')
            if not name and "name" not in given:
                raise ValueError('this task needs a name, as in name = "rooms"')
            task = Task("a task", given["env"]) if base is None else known[choice("task", base, known)]
        task = task.replace(name=name or "a task")
        # One key at a time, so that an error has its line. The env comes first, because the others depend on it.
        together = {key: given.pop(key) for key in ("env", *_OPTIONS) if key in given}
        for key in together.keys() - {"env"}:
            mix = [old | new for old in _listed(getattr(task, key)) for new in _listed(together[key])]
            together[key] = mix if len(mix) != 1 else mix[0]
        options = [option for key in together.keys() - {"env"} for part in _listed(together[key]) for option in part]
        if together and "entitlements" in given:  # The base's may not fit the new env's users.
            together["entitlements"] = None
        function = task.welfare_object if together.keys() - {"training_kwargs"} else None
        try:
            # A `Welfare` object has the base's number of users, so it is set once the new env's is known.
            task = task.replace(**({"welfare": "g3f", "entitlements": None} if function else {}) | together)
            task.facts  # noqa: B018 - this makes the env.
        except Exception as error:
            named = (self.key(option, start) for option in options if option in str(error))
            with self.at_line(next((line for line in named if line != start), lines.get("env_kwargs", start))):
                raise
        if function:
            with self.at_line(lines.get("base", start)):
                if function.n_users == len(task.facts.users):
                    task = task.replace(welfare=function)
                elif "welfare" not in given:
                    task = task.replace(welfare=function, entitlements=task.welfare.p)
                    task.facts  # noqa: B018
        for key in sorted(given, key=lambda key: _ORDER.get(key, 0)):
            with self.at_line(lines[key]):
                value = self.tests(given[key], task) if key == "tests" else given[key]
                task = task.replace(
                    **{key: value(task.welfare.p) if key == "welfare" and isinstance(value, ABCMeta) else value}
                )
                task.facts  # noqa: B018
                if key in ("floor", "best") and isinstance(value, str) and value != "auto":
                    heuristic_named(task, value)
        if sweep is None:
            return [task]
        with self.at_line(lines["sweep"]):
            if len(sweep) != 1 or not isinstance(shares := next(iter(sweep.values())), list):
                raise ValueError("sweep takes one user and its shares, as in sweep = { north = [0.25, 0.5, 0.75] }")
            return task.sweep(next(iter(sweep)), [typed.share(str(share)) for share in shares])

    def tests(self, tables: dict[str, Any], task: Task) -> dict[str, Any]:
        """The held-out tests of the task's base, with these added."""
        tests = dict(task.tests)
        for name, table in tables.items():
            if not isinstance(table, dict):
                raise ValueError(f"the test {name} must be a table, as in {name} = {{ entitlements = [1, 3] }}")
            keys = {choice("test key", written, TEST_KEYS): value for written, value in table.items()}
            test = tests[name] = {key: self.value(key, value) for key, value in keys.items()}
            if isinstance(test.get("welfare"), ABCMeta):
                named = task.replace(tests={name: test | {"welfare": "g3f"}}).conditions()[1]
                test["welfare"] = test["welfare"](named.welfare.p)
            try:
                task.replace(tests={name: test}).conditions()[1].facts  # noqa: B018 - this makes the env.
            except ValueError as error:
                raise ValueError(f"the test {name}: {error}") from error
        return tests

    def value(self, key: str, value: Any) -> Any:
        if key == "training_kwargs" and isinstance(value, list):
            return [self.value(key, part) for part in value]
        if key in (*_OPTIONS, "sweep", "tests") and not isinstance(value, dict):
            raise ValueError(f"{key} must be a table, as in {key} = {{ name = 1 }}")
        if key in _OPTIONS:
            return {option: self.beside(part) for option, part in value.items()}
        if not isinstance(value, str) or key in ("description", "unit"):
            return value
        text = value.strip()
        if key in _LITERALS:
            return typed.literal(text)
        if key == "env":
            return self.env(text)
        if key == "welfare" and re.fullmatch(r".+:[A-Za-z_][\w.]*", text):
            function = load_object(self.code(text))
            if not isinstance(function, Welfare) and not (inspect.isclass(function) and issubclass(function, Welfare)):
                raise ValueError(f"{text} is neither a Welfare nor a subclass of it")
            return function
        return text

    def beside(self, value: Any) -> Any:
        """A file's name is relative to the tasks file. A bare word such as "fast" is no file's name."""
        if isinstance(value, list):
            return [self.beside(part) for part in value]
        if isinstance(value, str) and re.search(r"[./\\]", value) and os.path.isfile(self.path.parent / value):
            return os.path.abspath(self.path.parent / value)
        return value

    def code(self, spec: str) -> str:
        module, _, name = spec.rpartition(":")
        return f"{self.beside(module)}:{name}"

    def env(self, text: str) -> Any:
        found = find_env(self.code(text) if ":" in text else text)
        return gym.spec(found).id if isinstance(found, str) else found
