"""An agent as the command line and the leaderboard use it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from baselines.checkpoints.archive import holds_a_run, read, refuse_to_replace
from baselines.checkpoints.loading import load
from baselines.networks.stacked import Builder
from fair_envs.core.policy import Policy
from fair_envs.views.batch import EnvFacts
from fair_envs.welfare import Welfare


def as_given(welfare: Welfare) -> Welfare:
    return welfare


@dataclass(frozen=True)
class Baseline:
    """An agent under a name of its own, as the command line and the leaderboard run it."""

    algorithm: Any
    """The `Agent` class."""
    objective: Callable[[Welfare], Welfare] = as_given
    """It turns the welfare function that will score the agent into the one that it trains on."""
    network: Builder | None = None
    """What builds one seed's module, if not the default network."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Settings that are laid over the class's own."""
    space: Mapping[str, str] = field(default_factory=dict)
    """What `fair-envs tune` varies, if not the class's `search_space`."""
    description: str = ""
    """A sentence for reports, in place of the class's docstring."""

    batched = True
    load = staticmethod(load)
    holds_a_run = staticmethod(holds_a_run)
    refuse_to_replace = staticmethod(refuse_to_replace)

    @property
    def name(self) -> str:
        return getattr(self.algorithm, "name", self.algorithm.__name__)

    @property
    def search_space(self) -> Mapping[str, str]:
        return self.space or self.algorithm.search_space

    @property
    def paper_settings(self) -> Mapping[str, Any]:
        """The settings that turn the aids off."""
        return self.algorithm.paper_settings

    @property
    def serves_any_users(self) -> bool:
        """Whether a task may test it on other users than it trained with."""
        return self.algorithm.serves_any_users

    def fits(self, facts: EnvFacts) -> bool:
        return self.algorithm.fits(facts)

    def config(self, settings: Mapping[str, Any], task: Any = None) -> dict[str, Any]:
        """All settings, with the given `settings` checked. With a leaderboard's `task`, each has its value there."""
        config = self.algorithm.check_settings({**self.defaults, **settings})
        if task is not None:
            facts = self.algorithm.describe_env(task.env, task.options(training=True), task.facts)
            config = self.algorithm.settings_for(config, facts)
        return asdict(config)

    def build(self, env: Any, welfare: Welfare, **options: Any) -> Any:
        """A new agent on the `env`, to be scored by `welfare`. The `options` are the agent's own arguments."""
        agent = self.algorithm(
            env, welfare=self.objective(welfare), network=self.network, **{**self.defaults, **options}
        )
        agent.scored_by = welfare
        return agent

    def reopen(self, folder: Path, device: str) -> Any:
        """A run of this very agent, to go on with."""
        if (stored := read(folder, header_only=True)[0].get("agent")) != self.algorithm.__name__:
            raise ValueError(f"the run in {folder} has another agent, {stored}, which --resume cannot change")
        return load(folder, agent=self.algorithm, network=self.network, device=device)

    def __call__(self, job: Any) -> list[Callable[..., Policy]]:
        agent = self.build(job, job.welfare, seeds=job.seeds, facts=job.facts, **job.settings)
        if agent.learn(job.budget, progress=False).interrupted:
            raise KeyboardInterrupt  # Half a run is no result.
        return [partial(self._policy, partial(agent.policy, seed)) for seed in job.seeds]

    def _policy(self, policy: Callable[..., Policy], welfare: Welfare | None = None) -> Policy:
        """The runner gives `welfare` on a held-out test. An agent that cannot serve it has only its one policy."""
        if welfare is None or not self.algorithm.serves_any_welfare:
            return policy()
        return policy(self.objective(welfare))
