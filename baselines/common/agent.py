"""What every agent shares: its env, its seeds, and what users call."""

import os
import warnings
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from gymnasium.spaces import Box, Space, flatdim
from torch import Tensor

from baselines.common import checkpoint, config, state
from baselines.common.baseline import Baseline
from baselines.common.features import Encoder
from baselines.common.learner import Learner
from baselines.common.learning import Callback, Learning
from baselines.common.saving import SHIPPED, save
from baselines.common.scales import Normaliser, RewardScale
from baselines.common.training_envs import TrainingEnvs
from baselines.common.watching import Curves, TensorBoard
from baselines.stacked import Builder
from fair_envs.core.policy import Policy
from fair_envs.core.streams import new_streams
from fair_envs.evaluation.rollouts import evaluate_all
from fair_envs.evaluation.score import Score
from fair_envs.support.inputs import changes, pinned
from fair_envs.support.options import number, refuse_unknown, whole_number
from fair_envs.views.batch import EnvFacts, EnvSource, describe, make_batch
from fair_envs.views.stored import facts_from_dict, facts_to_dict
from fair_envs.welfare import G3F, Welfare

MAX_SEEDS = 1_000


class Agent(Learner):
    """`seeds` is a list of seeds or a count. `welfare` defaults to G3F with the env's entitlements.

    `network(inputs, outputs)` builds one seed's `nn.Module`. Further keywords are the fields of the class's `Config`.
    In shapes, S is seeds, B the batch, A actions and D users.
    """

    Config: ClassVar[Any] = config.Config
    search_space: ClassVar[Mapping[str, str]] = {}
    """What `fair-envs tune` varies by default."""
    paper_settings: ClassVar[Mapping[str, Any]] = {"huber": False, "restarts": False}
    """Keywords that undo our departures from the algorithm as its paper states it."""
    envs_per_seed = 1
    serves_any_welfare = False
    normaliser: Normaliser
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
            "as_built",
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
        self.network = type(self).network if network is None else network
        self.env, self.env_kwargs = env, dict(env_kwargs or {})
        self.facts = facts or self.describe_env(env, self.env_kwargs)
        self.config = self.config.for_task(self.facts.criterion != "average", isinstance(self.facts.action_space, Box))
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
        self.networks, self.optimisers = {}, {}
        self.steps = self.planned_steps = 0
        self.interrupted = ""
        """What stopped the last `learn` early: "SIGINT", "SIGTERM" or "a callback"."""
        self.curves = Curves.empty(len(self.seeds), self.users)
        self.saves: list[str] = []
        self.build()
        self.as_built = state.plain_data(self.learned())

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
    def build_policy(self, index: int, welfare: Welfare) -> Policy: ...

    @property
    def extra_inputs(self) -> int:
        """How many of the networks' last inputs a subclass fills itself."""
        return 0

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        """(S, D): how much the agent now makes of each user, given their recent rewards. Only reports use it."""
        return self.welfare.weights(rewards)

    @property
    def finished(self) -> bool:
        return self.planned_steps - self.steps < self.envs_per_seed

    # Its env.

    @classmethod
    def describe_env(cls, env: Any, env_kwargs: Mapping[str, Any]) -> EnvFacts:
        return describe(env, env_kwargs)

    facts_to_dict = staticmethod(facts_to_dict)
    facts_from_dict = staticmethod(facts_from_dict)

    def new_encoder(self) -> Encoder:
        return self.encoder_for(self.facts.observation_space)

    def encoder_for(self, space: Space) -> Encoder:
        # Levels would follow the flat observation, where a user's own network does not expect them.
        levels = self.config.integer_levels if self.network is None else 0
        return Encoder(space, self.facts.can_jam * self.config.jam_scale, levels)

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
        saves = None if out is None else partial(self.save, out, overwrite=overwrite)
        learning = Learning(self, callbacks, every, episodes, saves, number("save_every", save_every, 0, 1e9), progress)
        self.check_files()
        more = None if steps is None else whole_number("steps", steps, self.envs_per_seed, 10**12)
        planned = self.planned_steps if more is None else self.steps + more
        if out is not None and not overwrite:
            checkpoint.refuse_to_replace(Path(out).expanduser(), self.saves)
        with ExitStack() as stack:
            if tensorboard is not None:
                callbacks.append(
                    stack.enter_context(closing(TensorBoard(tensorboard, self.seeds, self.steps, overwrite)))
                )
            self.planned_steps, self.interrupted = planned, ""
            with self.updating(logs=bool(callbacks)):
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
        save(self, Path(path).expanduser(), overwrite)
        return self

    # What a checkpoint holds.

    def learned(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self.BOOKKEEPING}

    def state(self) -> dict[str, Any]:
        """The arrays and tensors among the attributes. Loading copies into them."""
        return state.arrays_of(self.learned())

    def saved_arrays(self) -> dict[str, np.ndarray]:
        parts = {**self.state(), **{f"curves.{name}": part for name, part in vars(self.curves).items()}}
        return {name: part.numpy(force=True) if isinstance(part, Tensor) else part for name, part in parts.items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        state.fill(self.state(), arrays)
        self.curves = Curves(**{name: arrays[f"curves.{name}"] for name in vars(self.curves)})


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
