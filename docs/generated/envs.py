"""An env's page, from its docstring and from the env itself."""

from contextlib import closing

import gymnasium as gym

from building import public
from fair_envs.core.registration import fast_options
from generated.reference import definitions


def description(env: str) -> str:
    """The summary, the spaces under the default options, the docstring's sections, and the options."""
    summary, _, sections = public.parse(public.domain(env).__doc__).text.partition("\n\n")
    sections, heading, history = sections.partition("## Version history")
    return f"{summary}\n\n{facts(env)}\n\n{sections}## Arguments\n\n{options(env)}{heading}{history}"


def facts(env: str) -> str:
    with closing(gym.make(env, **fast_options(env))) as made:
        view = made.unwrapped
        rows = {
            "Make it with": f'`gym.make("{env}")`',
            "Users": len(view.users),
            "Observation space": _space(made.observation_space),
            "Action space": _space(made.action_space),
            "Steps in an episode": f"{made.spec.max_episode_steps or view.dynamics.horizon:,}",
            "Heuristics": ", ".join(f"`{name}`" for name in ["random", *view.dynamics.heuristics()]),
        }
    return "\n".join(["| | With the default arguments |", "|---|---|", *(f"| {a} | {b} |" for a, b in rows.items())])


def _space(space: gym.Space) -> str:
    return f"`Box` of shape {space.shape}" if isinstance(space, gym.spaces.Box) else f"`{space}`"


def options(env: str) -> str:
    entries = {
        f"`{name}`" if default is None else f"`{name}={default!r}`".replace("'", '"'): text
        for name, (default, text) in public.env_options(env).items()
    }
    return definitions(entries)
