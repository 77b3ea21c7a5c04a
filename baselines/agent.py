"""What every agent shares: its env, its seeds, its networks, and what users call."""

import copy
import os
import warnings
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from gymnasium.spaces import Space
from torch import Tensor
from torch.nn import functional

from baselines.baseline import Baseline
from baselines.checkpoints import archive, saving, state
from baselines.networks.building import build_network
from baselines.networks.mlp import Network
from baselines.networks.stacked import Builder
from baselines.training import checks
from baselines.training import config as settings
from baselines.training.envs import TrainingEnvs
from baselines.training.episodes import Episodes, Inputs, Observer
from baselines.training.features import Encoder
from baselines.training.learning import follow, stoppable
from baselines.training.optimiser import Adam
from baselines.training.promises import can_fork
from baselines.training.runs import open_run, report
from baselines.training.scales import Normaliser, RewardScale
from baselines.training.updates import Updates, gradients_of
from baselines.training.watching import Callback, Curves, TensorBoard, checked_callbacks
from fair_envs.core.policy import Policy
from fair_envs.core.streams import env_seeds, new_streams
from fair_envs.evaluation.rollouts import evaluate_all
from fair_envs.evaluation.score import Score
from fair_envs.support.forks import in_chunks
from fair_envs.support.inputs import changes, pinned
from fair_envs.support.options import number, whole_number
from fair_envs.views.batch import EnvFacts, EnvSource, describe, make_batch
from fair_envs.views.stored import facts_from_dict, facts_to_dict
from fair_envs.welfare import G3F, Welfare
from fair_envs.wrappers.restarts import VectorRestarts


class Agent(settings.HasConfig, ABC):
    """An algorithm on one env, with all its seeds. In shapes, S is seeds, B the batch, N envs and D users.

    Args:
        env: An id, or a function that makes the env.
        welfare: What to optimise. By default it is G3F with the env's entitlements.
        seeds: A list of seeds, or their number.
        env_kwargs: The env's options.
        network: `network(inputs, outputs)` builds one seed's `nn.Module`.
        device: Where the networks live.
        facts: What the env is like, in place of looking at it.
        **options: Its settings, which are the fields of the class's `Config`.
    """

    Config: ClassVar[Any] = settings.Config
    paper_settings: ClassVar[Mapping[str, Any]] = {"huber": False, "restarts": False}
    """The settings that undo our additions to the algorithm as its paper states it."""
    search_space: ClassVar[Mapping[str, str]] = {}
    """What `fair-envs tune` varies by default."""
    static_loss: ClassVar[bool] = False
    """A promise that the loss runs the same tensor operations at every update, and does nothing else.

    It is then recorded and replayed, which is faster. The promise is not inherited.
    """
    fork_safe: ClassVar[bool] = False
    """A promise that seeds may train in processes of their own, which lets `learn` use every core.

    All that the class learns must be in arrays that `build` makes, and no seed may affect another. The promise is
    not inherited. Your own network, env function, welfare function or callback needs the same attribute.
    """
    network: ClassVar[Builder | None] = None
    """A subclass's own default for `network=`."""
    serves_any_welfare: ClassVar[bool] = False
    """Whether `policy` takes another welfare function than the one that the agent trained on."""
    serves_any_users: ClassVar[bool] = False
    """Whether its policy also runs on an env with another number of users."""
    for_training: ClassVar[set[str]] = {"env", "optimisers", "curves", "as_built", "_updates"}
    """The attributes that a policy does without."""
    envs_per_seed = 1
    learners: tuple[int, ...]
    """The seed behind each row of a network. A team whose agents have weights of their own has several a seed."""
    optimisers: dict[str, Adam]
    normaliser: Normaliser
    _config: Any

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
        **options: Any,
    ) -> None:
        config = self.check_settings(options)
        self.seeds, self.device = checks.checked_seeds(seeds), checks.checked_device(device)
        self._builder = type(self).network if network is None else network
        self.env, self.env_kwargs = env, dict(env_kwargs or {})
        self.facts = self.describe_env(env, self.env_kwargs, facts)
        self.networks: dict[str, Network] = {}
        self.config = config
        self.files: dict[str, str] = {}
        """The checksum of each file that the env reads."""
        if facts is None:
            self.env_kwargs, self.files = pinned(self.env_kwargs, self.facts.files)
        self.welfare = G3F(self.facts.entitlements) if welfare is None else welfare
        self.check_welfare(self.welfare)
        self.scored_by = self.welfare
        """What `fair-envs eval` scores by. For a blind baseline it is not what the agent trains on."""
        self.users = len(self.facts.users)
        # Levels would follow the flat observation, where a user's own network does not expect them.
        levels = self.config.integer_levels if self._builder is None else 0
        self.encoder = Encoder(self.observation_space, self.facts.can_jam * self.config.jam_scale, levels)
        self.steps = self.planned_steps = 0
        self.interrupted = ""
        """What stopped the last `learn` early: "SIGINT", "SIGTERM" or "a callback"."""
        self.saves: list[str] = []
        if self.overrides(Agent, "context") and not self.context_size:
            raise ValueError(f"{type(self).__name__} overrides context, so it needs a context_size")
        self._build_for(self.seeds)
        self.as_built = state.plain_data(state.learned(self))

    def _build_for(self, seeds: tuple[int, ...]) -> Self:
        """Make all that belongs to these seeds, as it is before any training."""
        self.seeds = self.learners = seeds
        self.networks, self.optimisers, self._updates = {}, {}, Updates()
        self.scale = RewardScale(len(seeds), self.users, self.config.gamma, self.config.value_scale)
        self.streams, self.curves = new_streams(seeds, -2), Curves.empty(len(seeds), self.users)
        self.build()
        return self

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
        """Step the `envs` and learn until `planned_steps`. After each piece of work, yield its (S, D) total rewards."""

    @abstractmethod
    def loss(self, batch: Any) -> Tensor:
        """One number for each seed, from a `batch` of experience. Autograd differentiates it."""

    @abstractmethod
    def build_policy(self, index: int) -> Policy:
        """The policy of the seed at this index. It is called on a copy that holds that seed alone."""

    @property
    def context_size(self) -> int:
        """How many inputs `context` adds to the observation."""
        return 0

    def context(self, episodes: Any) -> np.ndarray:
        """(N, context_size), or (N, agents, context_size) in a team: those inputs for the running `episodes`.

        They should have a size near 1. It is called after each step and each restart, in training and in a policy.
        """
        raise ValueError(f"{type(self).__name__} has a context_size, so it must override context")

    def further_inputs(self) -> list[Inputs]:
        """What the networks see after the observation, in order."""
        return [Inputs("context", self.context_size, self.context if self.context_size else None)]

    def learning_rate(self, network: str) -> float:
        """The present rate of the network with this name."""
        return self.config.learning_rate * self.remaining

    def update(self, batch: Any) -> None:
        """One step down `loss(batch)`, for every network that the loss used."""
        for name, gradient in self._updates.replayed(self.gradients)(batch).items():
            rate = self.learning_rate(name)
            self.optimisers[name].step(self.networks[name], gradient, rate, self._config.max_grad_norm)

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        """(S, D): how much the agent now makes of each user, given their recent rewards. Only reports use it."""
        return self.welfare.weights(rewards)

    # What an algorithm is given.

    @property
    def config(self) -> Any:
        """The settings, each with its value for this task. Assign a new `Config` to change some during a run."""
        return self._config

    @config.setter
    def config(self, config: Any) -> None:
        config = self.settings_for(config, self.facts)
        if self.networks:
            settings.refuse_changes(self._config, config)
            self._updates.discard()
        self._config = config
        for part in vars(self).values():
            if isinstance(part, settings.Configured):
                part.settings = config

    @classmethod
    def settings_for(cls, config: Any, facts: Any) -> Any:
        """The `config`, with one value for each setting whose default depends on the task."""
        if facts.criterion == "discounted" and isinstance(config.gamma, settings.ByTask):
            config = replace(config, gamma=min(facts.gamma, settings.MOST_GAMMA))
        return config.for_task(cls.traits(config, facts))

    @classmethod
    def traits(cls, config: Any, facts: Any) -> set[str]:
        """What a preset's defaults may depend on."""
        return settings.traits_of(facts) | (set() if cls.context is Agent.context else {"context"})

    @property
    def remaining(self) -> float:
        """The share of the planned training that is left, which drives every schedule."""
        return 1 - self.steps / max(self.planned_steps, 1)

    @property
    def finished(self) -> bool:
        return self.planned_steps - self.steps < self.envs_per_seed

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
        kind = (self.config.hidden, self.config.layers) if self._builder is None else self._builder
        network = build_network(kind, inputs, shape, self.learners, units, dueling, salt, batch).to(self.device)
        self.networks[name], self.optimisers[name] = network, Adam(network.weights)
        return network

    def value_loss(self, values: Tensor, targets: Tensor) -> Tensor:
        """(S,): the mean Huber loss, or half the squared error, of (S, B, D) values, in each seed's unit of value."""
        if values.shape != targets.shape:
            raise ValueError(f"the target has shape {tuple(targets.shape)}, but the values have {tuple(values.shape)}")
        unit = self.scale.unit(self.device)
        threshold = 1.0 if self.config.huber else torch.inf
        return functional.huber_loss(values.mT / unit, targets.mT / unit, "none", threshold).mean((1, 2))

    def log(self, name: str, value: Tensor) -> Tensor:
        """Show callbacks and TensorBoard the mean of a `value` with the seeds first, under this `name`. Returns it."""
        self._updates.log(name, value)
        return value

    def gradients(self, batch: Any) -> dict[str, Tensor]:
        """Of `loss(batch)`, for each network that it used."""
        loss, shape = self.loss(batch), (len(self.learners),)
        if not isinstance(loss, Tensor) or loss.shape != shape:
            given = tuple(loss.shape) if isinstance(loss, Tensor) else type(loss).__name__
            raise ValueError(f"loss must give a tensor with one number for each seed, {shape}, not {given}")
        return gradients_of(self.log("loss", loss), self.networks)

    def overrides(self, parent: type, hook: str) -> bool:
        """Whether this agent's `hook` is another than the `parent` class's."""
        return hook in vars(self) or getattr(type(self), hook, None) is not getattr(parent, hook, None)

    def refuse_override(self, parent: type, hook: str, instead: str) -> None:
        """Raise if a `hook` that `parent` never calls is overridden, unless so is the one to use `instead`."""
        if self.overrides(parent, hook) and not self.overrides(parent, instead):
            name = type(self).__name__
            raise ValueError(f"{name} overrides {hook}, which {parent.__name__} does not use: override {instead}")

    # Its env.

    @classmethod
    def describe_env(cls, env: Any, env_kwargs: Mapping[str, Any], known: EnvFacts | None = None) -> Any:
        """All that the agent needs to know of the env. It looks only for what is not `known`."""
        return known or describe(env, env_kwargs)

    facts_to_dict = staticmethod(facts_to_dict)
    facts_from_dict = staticmethod(facts_from_dict)

    @property
    def observation_space(self) -> Space:
        """What one actor observes."""
        return self.facts.observation_space

    def observer(self) -> Observer:
        return Observer(self.encoder, self.further_inputs())

    def make_envs(self, rows: int) -> Any:
        return make_batch(self.env, rows, self.env_kwargs)  # type: ignore[arg-type]

    def open_batch(self) -> tuple[Any, list[int]]:
        """Every seed's envs, with the restarts that any agent can have, and a new seed for each."""
        copies, config = self.envs_per_seed, self.config
        counters = self.steps * copies + np.tile(np.arange(copies), len(self.seeds))
        batch = self.make_envs(len(counters))
        if config.restarts:
            budget = self.planned_steps or None
            batch = VectorRestarts(batch, every=config.restart_every, budget=budget, spent=self.steps, copies=copies)
        return batch, env_seeds(np.repeat(self.seeds, copies), counters, evaluation=False)

    def open_envs(self) -> TrainingEnvs:
        batch, seeds = self.open_batch()
        episodes = Episodes(self.facts, self.welfare, range(len(self.seeds)), seeds, self.observer().size)
        return TrainingEnvs(batch, seeds, episodes, self.config.action_masks)

    def check_welfare(self, welfare: Welfare) -> None:
        checks.refuse_unfit_welfare(welfare, self.facts)

    def check_env(self, facts: EnvFacts) -> None:
        """Refuse an env whose inputs, outputs or users the networks do not match."""
        checks.refuse_other_spaces(self.facts, facts)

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
        """Train every seed, and return the agent. Ctrl-C and SIGTERM stop it early, with the agent as it is.

        A large run uses every core that `FAIR_ENVS_CORES` allows, if your own code in it is `fork_safe`.

        Args:
            steps: How many more env steps each seed takes. With no number, an interrupted run is finished.
            callback: A function, or a list of them, that gets a `Report` about a hundred times. It stops the run by
                returning False.
            eval_every: The steps between two evaluations without exploration, which go into `curves`.
            eval_episodes: The episodes of each such evaluation.
            tensorboard: A folder for TensorBoard logs.
            out: A folder in which the run is saved: at its start, now and then, and however it ends.
            save_every: The seconds between two saves.
            overwrite: Whether another run in those folders may be replaced.
            progress: Whether to show a bar. By default it shows on a terminal.
        """
        if self.env is None:
            raise ValueError("the checkpoint does not name its env, which was a function: use load(path, env=...)")
        if steps is None and self.finished:
            raise ValueError("there is no interrupted run to finish: give a number of steps")
        callbacks = checked_callbacks(callback)
        every = None if eval_every is None else whole_number("eval_every", eval_every, 1, 10**12)
        episodes = whole_number("eval_episodes", eval_episodes, 1, 10**6)
        save_every = number("save_every", save_every, 0, 1e9)
        save = None if out is None else partial(self.save, out, overwrite=overwrite)
        bar = {"desc": type(self).__name__, "disable": None if progress is None else not progress}
        self.check_files()
        more = None if steps is None else whole_number("steps", steps, self.envs_per_seed, 10**12)
        planned = self.planned_steps if more is None else self.steps + more
        if out is not None and not overwrite:
            archive.refuse_to_replace(Path(out).expanduser(), self.saves)
        with ExitStack() as stack:
            if tensorboard is not None:
                callbacks.append(
                    stack.enter_context(closing(TensorBoard(tensorboard, self.seeds, self.steps, overwrite)))
                )
            self.planned_steps, self.interrupted = planned, ""
            stack.enter_context(stoppable(self))
            run = stack.enter_context(open_run(self, callbacks, every, episodes))
            follow(run, self, partial(report, self, callbacks), save, save_every, bar)
        if self.interrupted.startswith("SIG"):
            warnings.warn(
                f"interrupted after {self.steps:,} of {self.planned_steps:,} steps; learn() continues", stacklevel=2
            )
        if self.diverged:
            warnings.warn(f"seeds {self.diverged} diverged: their networks hold NaN", stacklevel=2)
        return self

    @property
    def diverged(self) -> list[int]:
        """The seeds whose networks are no longer finite."""
        finite = np.all([network.weights.isfinite().all(1).tolist() for network in self.networks.values()], axis=0)
        by_seed = finite.reshape(len(self.seeds), -1).all(axis=1)
        return [seed for seed, healthy in zip(self.seeds, by_seed, strict=True) if not healthy]

    def policy(self, seed: int | None = None, welfare: Welfare | None = None) -> Policy:
        """A snapshot of one seed's policy, by default the first's. Only some agents take another welfare."""
        seed = self.seeds[0] if seed is None else seed
        if seed not in self.seeds:
            raise ValueError(f"this agent has no seed {seed!r}; its seeds are {list(self.seeds)}")
        index = self.seeds.index(seed)
        own = (network.weights.view(len(self.seeds), -1)[index] for network in self.networks.values())
        if not all(weights.isfinite().all() for weights in own):
            raise ValueError(f"seed {seed} diverged: its network holds NaN")
        if welfare is not None and not self.serves_any_welfare:
            name = type(self).__name__
            raise ValueError(
                f"{name} serves only the welfare that it trained on; SteeredDQN and ConditionedPPO serve any"
            )
        welfare = self.welfare if welfare is None else welfare
        self.check_welfare(welfare)
        return self._snapshot(index, welfare).build_policy(index)

    def _snapshot(self, index: int, welfare: Welfare) -> Self:
        """A copy for a policy's hooks to run on. Its networks and its normaliser hold one seed's rows, on the CPU."""
        rows = np.arange(len(self.learners)).reshape(len(self.seeds), -1)[index].tolist()
        own: dict[int, Any] = {id(network): network.of_seed(rows) for network in self.networks.values()}
        own[id(self.normaliser)] = self.normaliser.of_rows(rows)
        snapshot = object.__new__(type(self))
        for name, part in vars(self).items():
            if name not in self.for_training:
                arrays = state.arrays_of({name: part}).values()  # Training changes these in place.
                own |= {id(x): x.detach() for x in arrays if isinstance(x, Tensor) and not x.is_leaf}
                vars(snapshot)[name] = copy.deepcopy(part, own) if arrays else part
        snapshot.learners = tuple(self.learners[row] for row in rows)
        snapshot.welfare, snapshot.device = welfare, torch.device("cpu")
        return snapshot

    def evaluate(self, episodes: int = 20, seed: int = 0) -> list[Score | None]:
        """Every seed's score on the training env, without exploration or restarts. A diverged seed has `None`.

        Args:
            episodes: How many each seed plays.
            seed: It chooses the episodes, which are the same for all seeds.
        """
        self.check_files()
        sound = sorted(set(self.seeds) - set(self.diverged))
        options: Any = {"episodes": episodes, "seed": seed, "welfare": self.scored_by, "env_kwargs": self.env_kwargs}
        options |= {"criterion": self.facts.criterion, "gamma": self.facts.gamma}

        def score(seeds: Sequence[int]) -> list[Score]:
            return evaluate_all(list(map(self.policy, seeds)), self.env, **options)  # type: ignore[arg-type]

        scores = in_chunks(score, sound) if can_fork(self) else score(sound)
        return list(map(dict(zip(sound, scores, strict=True)).get, self.seeds))

    @classmethod
    def entry(cls, network: Builder | None = None) -> Baseline:
        """This class as the command line and the leaderboard run it."""
        return Baseline(cls, network=network)

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> Self:
        """Write a run folder at `path`. Another run in that folder is replaced only with `overwrite=True`."""
        saving.save(self, Path(path).expanduser(), overwrite)
        return self

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Copy a checkpoint's arrays into those among the attributes."""
        state.fill(state.arrays_of(state.learned(self)), arrays)
