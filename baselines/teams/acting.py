"""A team in its envs, laid out so that PPO's collector takes each agent for an env of its own.

N is envs, A agents and D users. A row is one agent in one env, and each learner's rows lie together.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines.common.distributions import IMPOSSIBLE
from baselines.common.features import Encoder
from baselines.common.rollout import Acting, Collector, Memory, Rollout
from baselines.common.training_envs import TrainingEnvs
from fair_envs.core.agents import Agents
from fair_envs.core.streams import new_streams


class TeamEncoder:
    """An agent's own observation, and then `extras` numbers that are given as they are."""

    def __init__(self, local: Encoder, extras: int) -> None:
        self.local, self.size = local, local.size + extras
        self.standardised = np.append(local.standardised, np.zeros(extras))

    def encode(self, seen: tuple[np.ndarray, np.ndarray], features: np.ndarray) -> None:
        self.local.encode(seen[0], features)
        features[:, self.local.size :] = seen[1]


class Episodes:
    """What a team has seen of its N present episodes. `teams` is the env, as `parallel_vec` gives it."""

    def __init__(self, agent: Any, teams: Any, env_seeds: Sequence[int], seeds: Sequence[int]) -> None:
        """`seeds` are the indices of the agent's seeds that play, each in as many envs."""
        self.agent, self.teams, self.team = agent, teams, agent.facts.team
        envs, agents = len(env_seeds), len(self.team.names)
        self.seed = np.repeat(seeds, envs // len(seeds))
        """(N,): the index of each env's seed."""
        self.steps = np.zeros(envs)
        self.horizon: int | None = getattr(teams.unwrapped, "max_episode_steps", None)
        self.returns = np.zeros((envs, agent.users))
        """(N, D): each user's total so far."""
        self.own_returns = self.returns if self.team.are_users else np.zeros((envs, agents))
        """(N, A): each agent's."""
        self.notes: dict[str, Any] = {}
        """For an algorithm to keep things from one call to the next."""
        self.shape = len(seeds), envs // len(seeds), agents
        self.seeds = self.to_rows(new_streams(np.array(env_seeds)[:, None], np.arange(agents)).reshape(envs, agents))
        """A random seed for each row."""
        self.extras = np.zeros((len(self.seeds), agent.encoder.size - agent.encoder.local.size), np.float32)
        self.extras[:, : agent.badges.shape[1]] = self.to_rows(np.tile(agent.badges, (envs, 1, 1)))
        self._lacks = _lacking_choices(self.team)
        self._stretch = _to_own_bounds(self.team)

    @property
    def time_left(self) -> np.ndarray:
        """(N,): the share of the time limit that remains. Without one it stays 1."""
        return np.maximum(1 - self.steps / (self.horizon or np.inf), 0)

    def to_rows(self, by_env: np.ndarray) -> np.ndarray:
        """(N, A, ...) -> (rows, ...)"""
        rest = by_env.shape[2:]
        if not self.agent.shares_weights:
            by_env = by_env.reshape(*self.shape, *rest).swapaxes(1, 2)
        return by_env.reshape(len(self.steps) * self.shape[2], *rest)

    def to_envs(self, by_row: np.ndarray) -> np.ndarray:
        """(rows, ...) -> (N, A, ...)"""
        (seeds, copies, agents), rest = self.shape, by_row.shape[1:]
        if not self.agent.shares_weights:
            by_row = by_row.reshape(seeds, agents, copies, *rest).swapaxes(1, 2)
        return by_row.reshape(seeds * copies, agents, *rest)

    def seen(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `TeamEncoder` takes."""
        if (context := self.agent.context(self)) is not None:
            self.extras[:, self.agent.badges.shape[1] :][:, : context.shape[2]] = self.to_rows(context)
        return self.to_rows(observations), self.extras

    def barred(self) -> np.ndarray | None:
        """(rows, outputs): the choices that an agent does not have now, if there are any."""
        mask = self.teams.action_mask()
        if mask is not None:
            return None if mask.all() else ~self.to_rows(mask)
        return None if self._lacks is None else self.to_rows(np.tile(self._lacks, (len(self.steps), 1, 1)))

    def for_env(self, actions: np.ndarray) -> np.ndarray:
        actions = self.to_envs(actions)
        if self._stretch is None:
            return actions
        factor, offset, low, high = self._stretch
        return (actions.reshape(*actions.shape[:2], -1) * factor + offset).clip(low, high).reshape(actions.shape)

    def hear(self, user_rewards: np.ndarray, own_rewards: np.ndarray | None = None) -> None:
        self.steps += 1
        self.returns += user_rewards
        if not self.team.are_users:
            self.own_returns += self.teams.own_rewards(rewards=user_rewards) if own_rewards is None else own_rewards

    def forget(self, envs: np.ndarray) -> None:
        self.steps[envs] = self.returns[envs] = self.own_returns[envs] = 0


def _lacking_choices(team: Agents) -> np.ndarray | None:
    """(A, outputs), where the agents' MultiDiscrete actions differ."""
    own: Any = team.action_spaces
    if not isinstance(team.action_space, spaces.MultiDiscrete) or all(space == own[0] for space in own):
        return None
    counts = np.ones(team.components.shape, np.int64)
    counts[team.components] = np.concatenate([space.nvec for space in own], axis=None)
    return np.hstack([np.arange(most) >= counts[:, [part]] for part, most in enumerate(team.action_space.nvec)])


def _to_own_bounds(team: Agents) -> tuple[np.ndarray, ...] | None:
    """A factor, an offset and bounds, each (A, K), that take the team's Box to each agent's, where they differ."""
    shared, own = team.action_space, team.action_spaces
    if not isinstance(shared, spaces.Box) or all(space == own[0] for space in own):
        return None
    low, high = np.zeros((2, *team.components.shape))
    for bound, side in ((low, "low"), (high, "high")):
        bound[team.components] = np.concatenate([getattr(space, side) for space in own], axis=None)
    first, width = shared.low.ravel(), (shared.high - shared.low).ravel()
    scales = np.isfinite(width) & (width > 0)
    factor = np.divide(high - low, width, out=np.ones_like(low), where=scales)
    return factor, np.where(scales, low - np.where(scales, first, 0) * factor, 0), low, high


class MaskedActor(Memory):
    """Rules out the choices that an agent does not have, and keeps which those were."""

    def __init__(self, network: Any, rows: int, episodes: Episodes) -> None:
        super().__init__(network, rows)
        self.episodes = episodes
        self.barred: list[np.ndarray | None] = []

    def step(self, inputs: np.ndarray) -> np.ndarray:
        outputs, barred = super().step(inputs), self.episodes.barred()
        self.barred.append(barred := None if barred is None else barred.reshape(outputs.shape))
        return outputs if barred is None else np.where(barred, np.float32(IMPOSSIBLE), outputs)


class TeamEnvs(Episodes):
    """`TrainingEnvs` by row. Each row is paid one number."""

    def __init__(self, agent: Any, envs: TrainingEnvs) -> None:
        super().__init__(agent, envs.batch, envs.seeds, range(len(agent.seeds)))
        self.envs, self.earned = envs, np.zeros_like(self.returns)
        copies = self.shape[1]
        # Envs that ran in step would show a rollout one stage of the episode, and the team would forget the others.
        first_lengths = np.arange(copies) * (self.horizon or 0) // copies * agent.config.restarts
        self.cuts = np.tile(np.where(first_lengths, first_lengths, np.inf), self.shape[0])
        """(N,): the step at which each env's first episode is cut short."""

    def start(self) -> Any:
        return self.seen(self.envs.start())

    def step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        observations, own, terminated, truncated, info = self.teams.step(self.for_env(actions))
        agent, rewards, self.over = self.agent, info["user_rewards"], terminated | truncated
        agent.user_scale.update(rewards, terminated)
        self.earned += rewards
        pay = agent.pay(self, own)
        if agent.team_share:
            pay = pay + agent.team_share * pay.mean(axis=1, keepdims=True)
        self.hear(rewards, own)
        self.ended = self.over | (self.steps >= self.cuts)
        return self.seen(observations), self.to_rows(pay)[:, None], self._by_row(terminated), self._by_row(self.ended)

    def _by_row(self, flags: np.ndarray) -> np.ndarray:
        return self.to_rows(flags[:, None].repeat(self.shape[2], axis=1))

    def restart(self, rows: np.ndarray) -> Any:
        self.agent.episodes_ended(self, self.ended, self.over)
        self.cuts[self.ended] = np.inf
        self.forget(self.ended)
        return self.seen(self.envs.restart(self.ended))


class TeamCollector(Collector):
    envs: Any
    actor: MaskedActor

    def __init__(self, agent: Any, envs: TeamEnvs) -> None:
        super().__init__(agent, envs)  # type: ignore[arg-type]
        self.actor = MaskedActor(agent.actor, self.copies, envs)

    def collect(self, steps: int) -> Rollout | None:
        self.actor.barred.clear()
        self.envs.earned[:] = 0
        return super().collect(steps)

    def barred(self) -> np.ndarray | None:
        """(learners, items, outputs), if any choice was barred in the last rollout."""
        some = next((step for step in self.actor.barred if step is not None), None)
        if some is None:
            return None
        return np.hstack([np.zeros_like(some) if step is None else step for step in self.actor.barred])

    def earned(self) -> np.ndarray:
        return self.envs.earned.reshape(*self.envs.shape[:2], -1).sum(axis=1)


class TeamPolicy:
    """One seed's team, for `from_local`. It samples discrete actions, and takes the mean of continuous ones."""

    def __init__(self, snapshot: Any, index: int) -> None:
        self.agent, self.index = snapshot, index
        self.env_seeds: Sequence[int] = ()
        self.episodes: Any = None

    def reset(self, seeds: Sequence[int]) -> None:
        self.env_seeds, self.episodes = seeds, None

    def observe(self, rewards: np.ndarray) -> None:
        self.episodes.hear(rewards)

    def __call__(self, observations: np.ndarray, teams: Any) -> np.ndarray:
        agent = self.agent
        if self.episodes is None or self.episodes.teams is not teams:
            self._begin(teams)
        agent.encoder.encode(self.episodes.seen(observations), self.acting.features)
        agent.before_acting(self.episodes, self.acting.features, self.streams)
        self.actor.barred.clear()
        return self.episodes.for_env(self.acting(self.streams))

    def _begin(self, teams: Any) -> None:
        agent = self.agent
        agent.check_team(teams.team)
        seeds = self.env_seeds if len(self.env_seeds) == teams.num_envs else range(teams.num_envs)
        self.episodes = Episodes(agent, teams, seeds, [self.index])
        self.streams = new_streams(self.episodes.seeds, -1)
        self.actor = MaskedActor(agent.actor, len(self.streams) // len(agent.learners), self.episodes)
        self.acting = Acting(self.actor, agent.normaliser.scaling, agent.head)

    def __getstate__(self) -> dict[str, Any]:
        return {"agent": self.agent, "index": self.index, "env_seeds": (), "episodes": None}
