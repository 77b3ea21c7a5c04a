"""What every agent shares: its env and seeds, the outer training loop, learning curves and saving."""

import os
import secrets
import signal
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from gymnasium.spaces import flatdim
from tqdm import tqdm

from baselines import checkpoint
from baselines.config import Config
from baselines.features import Encoder
from baselines.network import Network
from baselines.scales import Normaliser, RewardScale
from baselines.training_envs import TrainingEnvs
from fair_envs.core.policy import Policy
from fair_envs.core.streams import new_streams
from fair_envs.support.options import refuse_unknown, whole_number
from fair_envs.views.batch import EnvFacts, EnvSource, describe
from fair_envs.views.stored import as_json, facts_to_dict
from fair_envs.welfare import G3F, Welfare, to_dict

MAX_SEEDS = 1_000
MAX_BYTES = 16 * 2**30
CURVE_POINTS = 100


@dataclass(frozen=True)
class Curves:
    steps: np.ndarray
    """(points,): the steps that each seed had taken."""
    rewards: np.ndarray
    """(seeds, points, D): each user's mean raw reward per step since the point before."""


class Agent(ABC):
    """`seeds` is a list of seeds or a count. `welfare` defaults to G3F with the env's entitlements.

    Further keywords are the fields of the class's `config_class`.
    """

    config_class: ClassVar[type[Config]]
    config: Any
    envs_per_seed = 1
    serves_any_welfare = False
    normaliser: Normaliser
    networks: dict[str, Network]

    def __init__(
        self,
        env: EnvSource | None,
        *,
        welfare: Welfare | None = None,
        seeds: int | Iterable[int] = 1,
        env_kwargs: Mapping[str, Any] | None = None,
        device: str | torch.device = "cpu",
        facts: EnvFacts | None = None,
        **settings: Any,
    ) -> None:
        refuse_unknown(type(self).__name__, self.config_class, settings)
        self.config = self.config_class(**settings)
        self.seeds, self.device = _seeds(seeds), _device(device)
        self.env, self.env_kwargs = env, dict(env_kwargs or {})
        self.facts = facts or describe(env, env_kwargs)  # type: ignore[arg-type]
        self.welfare = G3F(self.facts.entitlements) if welfare is None else welfare
        self.check_welfare(self.welfare)
        self.scored_by = self.welfare
        """What `fair-envs eval` scores by. For a blind baseline it is not what the agent trains on."""
        self.encoder = Encoder(self.facts.observation_space, self.facts.can_jam, self.config.integer_levels)
        self.users = len(self.facts.users)
        self.scale = RewardScale(len(self.seeds), self.users, self.config.gamma, self.config.value_scale)
        self.streams = new_streams(self.seeds, -2)
        self.steps = self.planned_steps = 0
        self.interrupted = False
        self.curves = Curves(np.zeros(0, np.int64), np.zeros((len(self.seeds), 0, self.users)))
        self.saves: list[str] = []
        self.build()

    @abstractmethod
    def build(self) -> None:
        """Check the action space, and create `normaliser` and `networks`."""

    @abstractmethod
    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        """Step and learn until `planned_steps`. After each piece of work, yield its rewards summed by seed."""

    @abstractmethod
    def build_policy(self, index: int, welfare: Welfare) -> Policy: ...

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

    def new_network(self, inputs: int, outputs: int, batch: int, salt: int = 0) -> Network:
        sizes = [inputs, *[self.config.hidden] * self.config.layers, outputs]
        self.refuse_memory(20 * int(np.dot(sizes[:-1], sizes[1:])) + 16 * batch * sum(sizes))
        return Network(sizes, self.seeds, self.device, salt)

    def refuse_memory(self, bytes_per_seed: int) -> None:
        needed = bytes_per_seed * len(self.seeds)
        if needed > MAX_BYTES:
            raise ValueError(
                f"these settings need {needed / 2**30:,.0f} GB, and the limit is {MAX_BYTES // 2**30}: "
                "use fewer seeds at once, or a smaller network, batch or replay_size"
            )

    @property
    def remaining(self) -> float:
        """The share of the planned training that is left, which drives every schedule."""
        return 1 - self.steps / self.planned_steps

    @property
    def diverged(self) -> list[int]:
        """The seeds whose networks are no longer finite."""
        finite = np.all([network.parameters.finite() for network in self.networks.values()], axis=0)
        return [seed for seed, healthy in zip(self.seeds, finite, strict=True) if not healthy]

    def learn(self, steps: int | None = None, *, progress: bool | None = None) -> Self:
        """Train each seed for `steps` more env steps, or with no number finish an interrupted run.

        Ctrl-C stops at the next step and returns the agent as it is. The bar shows on a terminal by default.
        """
        if self.env is None:
            raise ValueError("the checkpoint does not name its env, which was a function: use load(path, env=...)")
        if steps is not None:
            self.planned_steps = self.steps + whole_number("steps", steps, self.envs_per_seed, 10**12)
        elif self.planned_steps - self.steps < self.envs_per_seed:
            raise ValueError("there is no interrupted run to finish: give a number of steps")
        first, self.interrupted = self.steps, False
        interval = max(1, (self.planned_steps - first) // CURVE_POINTS)
        window, window_start = np.zeros((len(self.seeds), self.users)), first
        hidden = None if progress is None else not progress
        with (
            closing(TrainingEnvs(self)) as envs,
            self._training_mode(),
            tqdm(total=self.planned_steps - first, desc=type(self).__name__, unit="step", disable=hidden) as bar,
        ):
            for rewards in self.train(envs):
                window += rewards
                last = self.interrupted or self.planned_steps - self.steps < self.envs_per_seed
                if last or self.steps - window_start >= interval:
                    self._add_curve_point(window / (self.steps - window_start))
                    bar.update(self.steps - window_start)
                    window[:], window_start = 0, self.steps
                if last:
                    break
        if self.interrupted:
            warnings.warn(
                f"interrupted after {self.steps:,} of {self.planned_steps:,} steps; learn() continues", stacklevel=2
            )
        if self.diverged:
            warnings.warn(f"seeds {self.diverged} diverged: their networks hold NaN", stacklevel=2)
        return self

    def _add_curve_point(self, rewards: np.ndarray) -> None:
        self.curves = Curves(
            np.append(self.curves.steps, self.steps), np.hstack([self.curves.rewards, rewards[:, None]])
        )

    @contextmanager
    def _training_mode(self) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        in_main_thread, threads = threading.current_thread() is threading.main_thread(), torch.get_num_threads()
        handler = signal.signal(signal.SIGINT, interrupt) if in_main_thread else None
        torch.set_num_threads(self.config.threads)
        torch.set_flush_denormal(True)  # The Adam moments of idle units decay into slow denormal numbers.
        try:
            with np.errstate(invalid="ignore", over="ignore", divide="ignore"), torch.inference_mode():
                yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)
            if in_main_thread:
                signal.signal(signal.SIGINT, handler)

    def policy(self, seed: int | None = None, welfare: Welfare | None = None) -> Policy:
        """A snapshot of one seed's policy, by default the first's. Only SteeredDQN takes another welfare."""
        seed = self.seeds[0] if seed is None else seed
        if seed not in self.seeds:
            raise ValueError(f"this agent has no seed {seed!r}; its seeds are {list(self.seeds)}")
        if seed in self.diverged:
            raise ValueError(f"seed {seed} diverged: its network holds NaN")
        if welfare is not None and not self.serves_any_welfare:
            raise ValueError(f"{type(self).__name__} serves only the welfare that it trained on; SteeredDQN serves any")
        welfare = self.welfare if welfare is None else welfare
        self.check_welfare(welfare)
        return self.build_policy(self.seeds.index(seed), welfare)

    def state(self) -> dict[str, Any]:
        """The arrays and tensors that a checkpoint holds. Loading copies into them."""
        state: dict[str, Any] = {"streams": self.streams}
        state.update({f"normaliser.{name}": array for name, array in vars(self.normaliser).items()})
        state.update({f"scale.{name}": array for name, array in vars(self.scale).items()})
        for name, network in self.networks.items():
            state.update(network.tensors(name))
        return state

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, ours in self.state().items():
            if arrays[name].shape != ours.shape:
                raise ValueError(f"{name} has shape {arrays[name].shape}, not {tuple(ours.shape)}")
            ours[...] = torch.from_numpy(arrays[name]) if isinstance(ours, torch.Tensor) else arrays[name]
        self.curves = Curves(arrays["curves.steps"], arrays["curves.rewards"])

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> Self:
        """Write a run folder. Another run in that folder is replaced only with `overwrite=True`."""
        folder = Path(path).expanduser()
        if not overwrite:
            checkpoint.refuse_to_replace(folder, self.saves)
        try:
            env, env_kwargs = self.env if isinstance(self.env, str) else None, as_json(self.env_kwargs)
        except TypeError:
            env, env_kwargs = None, {}
        header = {
            "run_id": secrets.token_hex(16),
            "agent": type(self).__name__,
            "env": env,
            "env_kwargs": env_kwargs,
            "facts": facts_to_dict(self.facts),
            "welfare": to_dict(self.welfare),
            "scored_by": to_dict(self.scored_by),
            "config": asdict(self.config),
            "seeds": self.seeds,
            "steps": self.steps,
            "planned_steps": self.planned_steps,
        }
        arrays = {
            name: part.cpu().numpy() if isinstance(part, torch.Tensor) else part for name, part in self.state().items()
        }
        checkpoint.write(
            folder, header, {**arrays, "curves.steps": self.curves.steps, "curves.rewards": self.curves.rewards}
        )
        self.saves.append(str(header["run_id"]))
        checkpoint.write_curves(folder, self.seeds, self.facts.users, self.curves.steps, self.curves.rewards)
        return self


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
