"""A team in its envs, laid out so that PPO's collector takes each agent for an env of its own.

N is envs, A agents and D users. A row is one agent in one env, and each learner's rows lie together.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from baselines.teams.facts import TeamFacts
from baselines.training.acting import Acting
from baselines.training.envs import TrainingEnvs
from baselines.training.episodes import Episodes
from baselines.training.scales import RewardScale
from fair_envs.core.agents import Agents
from fair_envs.core.streams import new_streams
from fair_envs.views.teams import Teams
from fair_envs.welfare import Welfare


class Moment(NamedTuple):
    """The episodes just after a step, with the notes that they had before it."""

    own_returns: np.ndarray
    steps: np.ndarray
    notes: dict[str, Any]


class TeamEpisodes(Episodes):
    """A team's N running episodes. Its other arguments are those of `Episodes`.

    Args:
        teams: The env, as `parallel_vec` gives it.
        shares_weights: Whether one network serves all agents.
        keeps_history: Whether `history` is kept.
    """

    def __init__(
        self,
        facts: TeamFacts,
        welfare: Welfare,
        seeds: Sequence[int],
        env_seeds: Sequence[int],
        width: int,
        teams: Any,
        shares_weights: bool,
        keeps_history: bool = False,
    ) -> None:
        self.teams, self.team, self.shares_weights = teams, facts.team, shares_weights
        self.criterion = facts.criterion
        self.layout = len(seeds), len(env_seeds) // len(seeds), len(self.team.names)
        super().__init__(facts, welfare, seeds, env_seeds, width)
        self.horizon: int | None = getattr(teams.unwrapped, "max_episode_steps", None)
        self.own_returns = self.returns if self.team.are_users else np.zeros(self.shape)
        """(N, A): each agent's total so far."""
        self.rewards = np.zeros_like(self.returns)[:, None]
        """(N, 1 or A, D): in training, the users' rewards of the latest step, as each agent should count them.

        One that terminates also counts the usual value of those who stay. Else it would leave to escape their costs.
        """
        self.keeps_history = keeps_history
        self.history: list[Moment] = []
        """In training, for an algorithm that asks for it: each step of the latest rollout."""
        self._stretch, choices = _to_own_bounds(self.team), self.team.choices
        self._own_choices = None if choices is None or choices.all() else teams.own_choices

    @property
    def time_left(self) -> np.ndarray:
        """(N,): the share of the time limit that remains. Without one it stays 1."""
        return np.maximum(1 - self.steps / (self.horizon or np.inf), 0)

    @property
    def utilities(self) -> np.ndarray:
        """(N, D): each user's return if the episode ended now, by the task's criterion."""
        return self.returns / self.steps.clip(1)[:, None] if self.criterion == "average" else self.returns

    def action_mask(self, from_env: bool) -> np.ndarray | None:
        """(N, A, outputs), or `None` for all. Without the env's mask, agents of unlike spaces keep to their own."""
        given = self.teams.given_mask() if from_env else None
        return self._own_choices if given is None else given

    def begin_rollout(self) -> None:
        super().begin_rollout()
        self.history.clear()

    def add(self, rewards: np.ndarray, own_rewards: np.ndarray | None = None) -> None:
        if not self.team.are_users:
            own = self.teams.own_rewards(rewards=rewards) if own_rewards is None else own_rewards
            self.own_returns += self.discounts[:, None] * own
        super().add(rewards)
        if self.training and self.keeps_history:
            self.history.append(Moment(self.own_returns.copy(), self.steps.copy(), self.notes.copy()))

    def restart(self, envs: np.ndarray) -> None:
        super().restart(envs)
        self.own_returns[envs] = 0

    def _shape(self, envs: int) -> tuple[int, ...]:
        return envs, self.layout[2]

    def _row_seeds(self, env_seeds: Sequence[int]) -> np.ndarray:
        return self.to_rows(new_streams(np.array(env_seeds)[:, None], np.arange(self.layout[2])).reshape(self.shape))

    def to_rows(self, by_env: np.ndarray) -> np.ndarray:
        """(N, A, ...) -> (rows, ...)"""
        rest = by_env.shape[2:]
        if not self.shares_weights:
            by_env = by_env.reshape(*self.layout, *rest).swapaxes(1, 2)
        return by_env.reshape(self.shape[0] * self.shape[1], *rest)

    def to_envs(self, by_row: np.ndarray) -> np.ndarray:
        """(rows, ...) -> (N, A, ...)"""
        (seeds, copies, agents), rest = self.layout, by_row.shape[1:]
        if not self.shares_weights:
            by_row = by_row.reshape(seeds, agents, copies, *rest).swapaxes(1, 2)
        return by_row.reshape(*self.shape, *rest)

    def for_env(self, actions: np.ndarray) -> np.ndarray:
        actions = self.to_envs(actions)
        if self._stretch is None:
            return actions
        factor, offset, low, high = self._stretch
        return (actions.reshape(*actions.shape[:2], -1) * factor + offset).clip(low, high).reshape(actions.shape)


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


class TeamEnvs(TrainingEnvs):
    """Training envs by row. A row ends when its env does or its agent leaves, and at every step of an absence.

    `pay` and `on_ending` are IPPO's `shared_pay` and `episodes_ended`. `scale` takes in the users' rewards.
    """

    episodes: TeamEpisodes

    def __init__(
        self,
        batch: Any,
        seeds: list[int],
        episodes: TeamEpisodes,
        reads_masks: bool,
        staggers: bool,
        scale: RewardScale,
        pay: Callable[[TeamEpisodes, np.ndarray], np.ndarray],
        on_ending: Callable[[TeamEpisodes, np.ndarray, np.ndarray], None],
    ) -> None:
        super().__init__(batch, seeds, episodes, reads_masks)
        self.scale, self.pay, self.on_ending = scale, pay, on_ending
        playing, copies, _ = episodes.layout
        # Envs that ran in step would show a rollout one stage of the episode, and the team would forget the others.
        first_lengths = np.arange(copies) * (episodes.horizon or 0) // copies * staggers
        self.cuts = np.tile(np.where(first_lengths, first_lengths, np.inf), playing)
        """(N,): the step at which each env's first episode is cut short."""

    def action_mask(self) -> np.ndarray | None:
        return self.episodes.action_mask(self.reads_masks)

    def present(self) -> np.ndarray | None:
        return None if (present := self.batch.present()) is None else self.episodes.to_rows(present)

    def step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        episodes, acted, scale = self.episodes, self.batch.present(), self.scale
        observations, own, terminated, truncated, info = self.batch.step(actions)
        rewards, self.over = info["user_rewards"], terminated | truncated
        scale.update(rewards, terminated)
        episodes.rewards, self.ended = rewards[:, None], self.over | (episodes.steps + 1 >= self.cuts)
        gone, ended = (flags[:, None].repeat(episodes.shape[1], axis=1) for flags in (terminated, self.ended))
        if acted is not None:
            gone, staying = info["agent_terminated"], self.batch.present()
            ended |= gone | ~acted | ~staying
            served = staying if episodes.team.are_users else staying.any(axis=1, keepdims=True)
            usual = scale.settings[0] * scale.units[episodes.seed, :-1] * served
            episodes.rewards = episodes.rewards + gone[..., None] * usual[:, None]
        pay = episodes.to_rows(self.pay(episodes, own))
        episodes.add(rewards, own)
        return observations, pay.reshape(len(pay), -1), episodes.to_rows(gone), episodes.to_rows(ended)

    def restart(self, ended: np.ndarray) -> Any:
        """`None` if only agents have ended, and no env."""
        if not self.ended.any():
            return None
        self.on_ending(self.episodes, self.ended, self.over)
        self.cuts[self.ended] = np.inf
        return super().restart(self.ended)


class TeamPolicy:
    """One seed's team, for `from_local`. `begin(env_seeds, teams)` makes what acts in a batch of episodes."""

    def __init__(self, begin: Callable[[Sequence[int], Teams], Acting], reads_masks: bool) -> None:
        self.begin, self.reads_masks = begin, reads_masks
        self.reset(())

    def reset(self, seeds: Sequence[int]) -> None:
        self.env_seeds = seeds
        self.acting: Any = None

    def observe(self, rewards: np.ndarray) -> None:
        self.acting.observe(np.asarray(rewards, np.float64))

    def __call__(self, observations: np.ndarray, teams: Teams) -> np.ndarray:
        if self.acting is None or self.acting.episodes.teams is not teams:
            seeds = self.env_seeds if len(self.env_seeds) == teams.num_envs else range(teams.num_envs)
            self.acting = self.begin(seeds, teams)
        acting, present = self.acting, teams.present()
        acting.see(observations)
        actions = acting.act(acting.episodes.action_mask(self.reads_masks))
        if present is not None:
            acting.memory.forget(acting.episodes.to_rows(~present))
        return actions

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "env_seeds": (), "acting": None}
