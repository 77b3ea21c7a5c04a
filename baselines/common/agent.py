"""What every agent shares: its env and seeds, its networks and their update, learning and saving."""

import inspect
import os
import secrets
import warnings
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from gymnasium.spaces import flatdim
from torch import Tensor
from torch.nn import functional

from baselines.common import checkpoint, config, state
from baselines.common.baseline import Baseline
from baselines.common.features import Encoder
from baselines.common.learning import Callback, Learning
from baselines.common.loading import SHIPPED
from baselines.common.optimiser import Adam
from baselines.common.scales import Normaliser, RewardScale
from baselines.common.training_envs import TrainingEnvs
from baselines.common.watching import Curves, TensorBoard
from baselines.kernels.tape import Replayed, is_recording, watch
from baselines.networks import MLP, Network
from baselines.stacked import Builder, Stacked
from fair_envs.core.policy import Policy
from fair_envs.core.streams import new_streams
from fair_envs.evaluation.rollouts import evaluate_all
from fair_envs.evaluation.score import Score
from fair_envs.support.inputs import changes, pinned
from fair_envs.support.options import number, refuse_unknown, whole_number
from fair_envs.views.batch import EnvFacts, EnvSource, describe, make_batch
from fair_envs.views.stored import as_json, facts_from_dict, facts_to_dict
from fair_envs.welfare import G3F, Welfare, to_dict

MAX_SEEDS = 1_000
MAX_BYTES = 16 * 2**30
_OUTSIDE_THE_LOSS = {
    "__init__",
    "build",
    "choose",
    "estimate_returns",
    "fits",
    "learning_rate",
    "user_weights",
    "weights",
}


class Agent(ABC):
    """`seeds` is a list of seeds or a count. `welfare` defaults to G3F with the env's entitlements.

    `network(inputs, outputs)` builds one seed's `nn.Module`. Further keywords are the fields of the class's `Config`.
    In shapes, S is seeds, B the batch, A actions and D users.
    """

    Config: ClassVar[Any] = config.Config
    network: Any = None
    """A subclass's own default for `network=`."""
    search_space: ClassVar[Mapping[str, str]] = {}
    """What `fair-envs tune` varies by default."""
    paper_settings: ClassVar[Mapping[str, Any]] = {"huber": False, "restarts": False}
    """Keywords that undo our departures from the algorithm as its paper states it."""
    envs_per_seed = 1
    serves_any_welfare = False
    static_loss = True
    """A promise that the loss runs the same tensor operations at every update, and does nothing else.

    It is then recorded and replayed, which is faster. A subclass that overrides a part of it must promise again.
    """
    normaliser: Normaliser
    _gradients: Callable[[Any], dict[str, Tensor]] | None = None
    _log: dict[str, deque[np.ndarray]] | None = None
    BOOKKEEPING = frozenset(
        {
            "env",
            "env_kwargs",
            "files",
            "seeds",
            "steps",
            "planned_steps",
            "interrupted",
            "saves",
            "_log",
            "_gradients",
            "_built",
        }
    )
    """The attributes that are not what was learned. All others are saved."""

    def __init_subclass__(cls) -> None:
        if "Config" in vars(cls):
            config.complete(cls.Config, super(cls, cls).Config)  # type: ignore[misc]
        if cls.__module__.startswith("baselines."):
            SHIPPED[cls.__name__] = cls

    def __init__(
        self,
        env: EnvSource | None,
        *,
        welfare: Welfare | None = None,
        seeds: int | Iterable[int] = 1,
        env_kwargs: Mapping[str, Any] | None = None,
        network: Builder | None = None,
        device: str | torch.device = "cpu",
        facts: EnvFacts | None = None,
        **settings: Any,
    ) -> None:
        refuse_unknown(type(self).__name__, self.Config, settings)
        self.config = self.Config(**settings)
        self.seeds, self.device = _seeds(seeds), _device(device)
        self.learners = self.seeds
        """The seed behind each row of a network. A team whose agents have weights of their own has several a seed."""
        self.network = type(self).network if network is None else network
        self.env, self.env_kwargs = env, dict(env_kwargs or {})
        self.facts = facts or self.describe_env(env, self.env_kwargs)
        self.files: dict[str, str] = {}
        """The checksum of each file that the env reads."""
        if facts is None:
            self.env_kwargs, self.files = pinned(self.env_kwargs, self.facts.files)
        self.welfare = G3F(self.facts.entitlements) if welfare is None else welfare
        self.check_welfare(self.welfare)
        self.scored_by = self.welfare
        """What `fair-envs eval` scores by. For a blind baseline it is not what the agent trains on."""
        self.users = len(self.facts.users)
        self.encoder = self.new_encoder()
        self.scale = RewardScale(len(self.seeds), self.users, self.config.gamma, self.config.value_scale)
        self.streams = new_streams(self.seeds, -2)
        self.networks: dict[str, Network] = {}
        self.optimisers: dict[str, Adam] = {}
        self.steps = self.planned_steps = 0
        self.interrupted = ""
        """What stopped the last `learn` early: "SIGINT", "SIGTERM" or "a callback"."""
        self.curves = Curves.empty(len(self.seeds), self.users)
        self.saves: list[str] = []
        self.build()
        self._built = state.plain_data(self._learned())

    # What an algorithm supplies.

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        """Whether the leaderboard should run it on such an env."""
        return True

    @abstractmethod
    def build(self) -> None:
        """Check the action space, and create `normaliser`, the networks and any other state."""

    @abstractmethod
    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        """Step and learn until `planned_steps`. After each piece of work, yield its rewards summed by seed."""

    @abstractmethod
    def loss(self, batch: Any) -> Tensor:
        """One number for each seed, which autograd differentiates."""

    @abstractmethod
    def build_policy(self, index: int, welfare: Welfare) -> Policy: ...

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        """(S, D): how much the agent now makes of each user, given their recent rewards. Only reports use it."""
        return self.welfare.weights(rewards)

    # Its parts.

    def add_network(
        self,
        name: str,
        inputs: int,
        shape: int | tuple[int, ...],
        *,
        units: np.ndarray | None = None,
        dueling: bool = False,
        batch: int = 1,
    ) -> Network:
        """A network for every seed, which `update` trains and `save` keeps: (S, B, inputs) -> (S, B, *shape).

        With `units=self.scale.units` its outputs are the users' values. `batch` is the largest B, for the memory limit.
        """
        shape = shape if isinstance(shape, tuple) else (int(shape),)
        salt = {"q": 0, "actor": 1, "critic": 2}.get(name, zlib.crc32(name.encode()))
        network: Any
        if self.network is None:
            sizes = [inputs, *[self.config.hidden] * self.config.layers, prod(shape)]
            self.refuse_memory(20 * int(np.dot(sizes[:-1], sizes[1:])) + 16 * batch * sum(sizes))
            network = MLP(inputs, shape, self.learners, self.config.hidden, self.config.layers, units, dueling, salt)
        else:
            build = partial(Stacked, self.network, inputs, shape, dueling=dueling, salt=salt)
            one = build(self.seeds[:1], None if units is None else units[:1])
            self.refuse_memory(24 * one.weights.numel() + 16 * batch * (inputs + prod(shape)))
            network = build(self.learners, units)
            network.is_pure &= self.static_loss
        self.networks[name] = network.to(self.device)
        self.optimisers[name] = Adam(network.weights)
        return network

    def update(self, batch: Any) -> None:
        """One step down `loss(batch)`, for every network that the loss used."""
        gradients = self._gradients(batch) if self._gradients else self.gradients(batch)
        for name, gradient in gradients.items():
            self.optimisers[name].step(
                self.networks[name], gradient, self.learning_rate(name), self.config.max_grad_norm
            )

    def gradients(self, batch: Any) -> dict[str, Tensor]:
        """Of `loss(batch)`, for each network that it used. A parameter of your own is left with its `grad`."""
        loss = self.loss(batch)
        if not isinstance(loss, Tensor) or loss.shape != (len(self.learners),):
            given = tuple(loss.shape) if isinstance(loss, Tensor) else type(loss).__name__
            raise ValueError(
                f"loss must give a tensor with one number for each seed, ({len(self.learners)},), not {given}"
            )
        weights = {name: network.weights for name, network in self.networks.items()}
        if is_recording():  # `backward` would copy each gradient.
            found = torch.autograd.grad(
                self.log("loss", loss), [*weights.values()], torch.ones_like(loss), allow_unused=True
            )
        else:
            self.log("loss", loss).backward(torch.ones_like(loss))
            found = tuple(part.grad for part in weights.values())  # type: ignore[misc]
            for part in weights.values():
                part.grad = None
        return {name: gradient for name, gradient in zip(weights, found, strict=True) if gradient is not None}

    def replayed(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """A function of a batch, replayed from a recording where `static_loss` and the networks allow it."""
        is_static = self.static_loss and all(map(_keeps_the_loss_static, type(self).__mro__))
        can_replay = all(network.can_replay() for network in self.networks.values())
        return Replayed(function) if is_static and can_replay else function

    def learning_rate(self, network: str) -> float:
        return self.config.learning_rate * self.remaining

    def value_loss(self, values: Tensor, targets: Tensor) -> Tensor:
        """(S,): the mean Huber loss, or half the squared error, of (S, B, D) values, in each seed's unit of value."""
        if values.shape != targets.shape:
            raise ValueError(f"the target has shape {tuple(targets.shape)}, but the values have {tuple(values.shape)}")
        unit = self.scale.unit(self.device)
        threshold = 1.0 if self.config.huber else torch.inf
        return functional.huber_loss(values.mT / unit, targets.mT / unit, "none", threshold).mean((1, 2))

    def log(self, name: str, value: Tensor) -> Tensor:
        """Show a tensor with the seeds first to callbacks and TensorBoard, as its mean. Returns it unchanged."""
        if self._log is not None:
            kept = self._log[name]
            watch(lambda array: kept.append(array.copy()), value)
        return value

    def take_log(self) -> dict[str, np.ndarray]:
        """(S,) means of what was logged since the last call, over at most the latest 16 updates."""
        seeds, means = len(self.seeds), {}
        for name, kept in (self._log or {}).items():
            if kept:
                means[name] = np.mean([x.reshape(seeds, -1).mean(1) if x.ndim else np.full(seeds, x) for x in kept], 0)
                kept.clear()
        return means

    def refuse_memory(self, bytes_per_seed: int) -> None:
        needed = bytes_per_seed * len(self.learners)
        if needed > MAX_BYTES:
            raise ValueError(
                f"these settings need {needed / 2**30:,.0f} GB, and the limit is {MAX_BYTES // 2**30}: "
                "use fewer seeds at once, or a smaller network, batch or replay_size"
            )

    @property
    def remaining(self) -> float:
        """The share of the planned training that is left, which drives every schedule."""
        return 1 - self.steps / max(self.planned_steps, 1)

    @property
    def finished(self) -> bool:
        return self.planned_steps - self.steps < self.envs_per_seed

    @property
    def diverged(self) -> list[int]:
        """The seeds whose networks are no longer finite."""
        finite = np.all([network.weights.isfinite().all(1).tolist() for network in self.networks.values()], axis=0)
        by_seed = finite.reshape(len(self.seeds), -1).all(axis=1)
        return [seed for seed, healthy in zip(self.seeds, by_seed, strict=True) if not healthy]

    # Its env.

    @classmethod
    def describe_env(cls, env: Any, env_kwargs: Mapping[str, Any]) -> EnvFacts:
        return describe(env, env_kwargs)

    facts_to_dict = staticmethod(facts_to_dict)
    facts_from_dict = staticmethod(facts_from_dict)

    def new_encoder(self) -> Encoder:
        # Levels would follow the flat observation, where a user's own network does not expect them.
        levels = self.config.integer_levels if self.network is None else 0
        return Encoder(self.facts.observation_space, self.facts.can_jam, levels)

    def make_envs(self, rows: int) -> Any:
        return make_batch(self.env, rows, self.env_kwargs)  # type: ignore[arg-type]

    def open_envs(self) -> TrainingEnvs:
        return TrainingEnvs(self.make_envs, self.seeds, self.envs_per_seed, self.config, self.steps, self.planned_steps)

    def check_welfare(self, welfare: Welfare) -> None:
        if not isinstance(welfare, Welfare):
            raise ValueError(f"welfare must be a fair_envs.welfare.Welfare, such as G3F([...]), not {welfare!r}")
        welfare.check_users(self.facts.users)
        only_costs = (self.facts.reward_space.high <= 0) & (welfare.p > 0)
        if welfare.needs_non_negative and only_costs.any():
            raise ValueError(
                f"{type(welfare).__name__} needs non-negative utilities, but the rewards of "
                f"{self.facts.users[only_costs.argmax()]} are all costs; use G3F"
            )

    def check_env(self, facts: EnvFacts) -> None:
        """Refuse an env whose inputs, outputs or users the networks do not match."""
        for name in ("observation_space", "action_space", "reward_space"):
            ours, theirs = getattr(self.facts, name), getattr(facts, name)
            if type(ours) is not type(theirs) or flatdim(ours) != flatdim(theirs):
                raise ValueError(f"the agent was trained with the {name} {ours}, but this env has {theirs}")

    def change_env(self, options: Mapping[str, Any]) -> None:
        """Lay options over `env_kwargs`. Naming a file among them accepts the env's files as they are now."""
        names_a_file = pinned(options)[1] or any(
            path in str(self.env_kwargs.get(name)) for name in options for path in self.files
        )
        self.env_kwargs = {**self.env_kwargs, **options}
        if self.env is not None:
            facts = self.describe_env(self.env, self.env_kwargs)
            self.check_env(facts)
            self.env_kwargs, files = pinned(self.env_kwargs, facts.files)
            self.files = files if names_a_file else self.files

    def check_files(self) -> None:
        for change in changes(self.files):
            raise ValueError(
                f"since this run was trained, {change}; to use another file, or this one as it is now, "
                "name it again in env_kwargs or --env"
            )

    # What users call.

    def learn(
        self,
        steps: int | None = None,
        *,
        callback: Callback | Sequence[Callback] = (),
        eval_every: int | None = None,
        eval_episodes: int = 5,
        tensorboard: str | os.PathLike | None = None,
        out: str | os.PathLike | None = None,
        save_every: float = 120,
        overwrite: bool = False,
        progress: bool | None = None,
    ) -> Self:
        """Train each seed for `steps` more env steps, or with no number finish an interrupted run.

        A callback gets a `Report` about a hundred times, and stops the run by returning False. Ctrl-C and SIGTERM
        stop it too, and the agent is returned as it is. With `out`, the run is saved there at its start, every
        `save_every` seconds and however it ends. The bar shows on a terminal by default.
        """
        if self.env is None:
            raise ValueError("the checkpoint does not name its env, which was a function: use load(path, env=...)")
        if steps is None and self.finished:
            raise ValueError("there is no interrupted run to finish: give a number of steps")
        callbacks: list[Any] = (
            list(callback) if isinstance(callback, list | tuple) else [callback] * (callback is not None)
        )
        if not all(map(callable, callbacks)):
            raise ValueError(f"callback must be a function of a Report, or a list of them, not {callback!r}")
        every = None if eval_every is None else whole_number("eval_every", eval_every, 1, 10**12)
        episodes = whole_number("eval_episodes", eval_episodes, 1, 10**6)
        save = None if out is None else partial(self.save, out, overwrite=overwrite)
        learning = Learning(self, callbacks, every, episodes, save, number("save_every", save_every, 0, 1e9), progress)
        self.check_files()
        if steps is not None:
            self.planned_steps = self.steps + whole_number("steps", steps, self.envs_per_seed, 10**12)
        self.interrupted = ""
        with ExitStack() as stack:
            if tensorboard is not None:
                callbacks.append(
                    stack.enter_context(closing(TensorBoard(tensorboard, self.seeds, self.steps, overwrite)))
                )
            stack.callback(vars(self).update, _gradients=None, _log=None)
            self._gradients = self.replayed(self.gradients)
            self._log = defaultdict(partial(deque, maxlen=16)) if callbacks else None
            learning.run()
        if self.interrupted.startswith("SIG"):
            warnings.warn(
                f"interrupted after {self.steps:,} of {self.planned_steps:,} steps; learn() continues", stacklevel=2
            )
        if self.diverged:
            warnings.warn(f"seeds {self.diverged} diverged: their networks hold NaN", stacklevel=2)
        return self

    def policy(self, seed: int | None = None, welfare: Welfare | None = None) -> Policy:
        """A snapshot of one seed's policy, by default the first's. Only steered agents take another welfare."""
        seed = self.seeds[0] if seed is None else seed
        if seed not in self.seeds:
            raise ValueError(f"this agent has no seed {seed!r}; its seeds are {list(self.seeds)}")
        index = self.seeds.index(seed)
        own = (network.weights.view(len(self.seeds), -1)[index] for network in self.networks.values())
        if not all(weights.isfinite().all() for weights in own):
            raise ValueError(f"seed {seed} diverged: its network holds NaN")
        if welfare is not None and not self.serves_any_welfare:
            raise ValueError(f"{type(self).__name__} serves only the welfare that it trained on; SteeredDQN serves any")
        welfare = self.welfare if welfare is None else welfare
        self.check_welfare(welfare)
        return self.build_policy(index, welfare)

    def evaluate(self, episodes: int = 20, seed: int = 0) -> list[Score | None]:
        """Every seed's score on the training env, without exploration or restarts. A diverged seed has `None`."""
        self.check_files()
        sound = sorted(set(self.seeds) - set(self.diverged))
        options: Any = {"episodes": episodes, "seed": seed, "welfare": self.scored_by, "env_kwargs": self.env_kwargs}
        scores = evaluate_all([self.policy(one) for one in sound], self.env, **options)  # type: ignore[arg-type]
        return list(map(dict(zip(sound, scores, strict=True)).get, self.seeds))

    @classmethod
    def entry(cls, network: Builder | None = None) -> Baseline:
        """This class as the command line and the leaderboard run it."""
        return Baseline(cls, network=network)

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> Self:
        """Write a run folder. Another run in that folder is replaced only with `overwrite=True`."""
        folder = Path(path).expanduser()
        if not overwrite:
            checkpoint.refuse_to_replace(folder, self.saves)
        try:
            env, env_kwargs = self.env if isinstance(self.env, str) else None, as_json(self.env_kwargs)
        except TypeError:
            env, env_kwargs = None, {}
        data = state.plain_data(self._learned())
        header = {
            "run_id": secrets.token_hex(16),
            "agent": type(self).__name__,
            "own_agent": type(self) not in SHIPPED.values(),
            "networks": {name: network.describe() for name, network in self.networks.items()},
            "env": env,
            "env_kwargs": env_kwargs,
            "files": self.files,
            "facts": self.facts_to_dict(self.facts),
            "welfare": to_dict(self.welfare),
            "scored_by": to_dict(self.scored_by),
            "config": asdict(self.config),
            "seeds": self.seeds,
            "steps": self.steps,
            "planned_steps": self.planned_steps,
            "kinds": state.kinds_of(self._learned()),
            "data": {name: value for name, value in data.items() if value != self._built.get(name)},
        }
        self.saves.append(str(header["run_id"]))
        checkpoint.write(folder, header, self.saved_arrays())
        self.curves.write(folder, self.seeds, self.facts.users)
        return self

    # What a checkpoint holds.

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_gradients": None}  # A copy made by a callback must not replay into this agent.

    def _learned(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self.BOOKKEEPING}

    def state(self) -> dict[str, Any]:
        """The arrays and tensors among the attributes. Loading copies into them."""
        return state.arrays_of(self._learned())

    def saved_arrays(self) -> dict[str, np.ndarray]:
        parts = {**self.state(), **{f"curves.{name}": part for name, part in vars(self.curves).items()}}
        return {name: part.numpy(force=True) if isinstance(part, Tensor) else part for name, part in parts.items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        state.fill(self.state(), arrays)
        self.curves = Curves(**{name: arrays[f"curves.{name}"] for name in vars(self.curves)})


def _keeps_the_loss_static(cls: type) -> bool:
    if cls in (*SHIPPED.values(), Agent, ABC, object) or vars(cls).get("static_loss"):
        return True
    methods = {name for name, value in vars(cls).items() if inspect.isroutine(value) or isinstance(value, property)}
    return not any(hasattr(shipped, name) for shipped in SHIPPED.values() for name in methods - _OUTSIDE_THE_LOSS)


def _seeds(seeds: Any) -> tuple[int, ...]:
    listed = seeds if isinstance(seeds, Iterable) else range(whole_number("seeds", seeds, 1, MAX_SEEDS))
    clean = tuple(
        whole_number("a seed", seed, 0, 2**32 - 1) for seed, _ in zip(listed, range(MAX_SEEDS + 1), strict=False)
    )
    if not 1 <= len(set(clean)) == len(clean) <= MAX_SEEDS:
        raise ValueError(f"seeds must be a count, or 1 to {MAX_SEEDS:,} different seeds")
    return clean


def _device(device: str | torch.device) -> torch.device:
    try:
        return torch.zeros(1, device=device.lower() if isinstance(device, str) else device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"the device {str(device)!r} is not available: {str(error).splitlines()[0]}") from None
