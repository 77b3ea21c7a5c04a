"""Registering a domain, and finding an env by name. This module stays light: views load when an env is made."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from fair_envs.support.loading import load_object
from fair_envs.support.options import plain, refuse_unknown, whole_number

if TYPE_CHECKING:
    from fair_envs.core.dynamics import Dynamics

MAX_ENVS = 100_000
MAX_BYTES = 8 * 2**30

_domains: dict[str, str | Callable[..., "Dynamics"]] = {}
_fast_options: dict[str, dict[str, Any]] = {}


def register(
    env_id: str,
    domain: str | Callable[..., "Dynamics"],
    max_episode_steps: int | None = None,
    fast_options: Mapping[str, Any] | None = None,
) -> None:
    """Give a domain an id for `gym.make`, `gym.make_vec`, `parallel_env` and `aec_env`.

    Args:
        env_id: The id, such as "me/Pond-v0".
        domain: A `Dynamics` class, or its "module:name". It is called as `domain(num_envs, **options)`.
        max_episode_steps: The time limit, if not the domain's own `horizon`.
        fast_options: Options that select a quicker simulator of the same domain, for listing it and for tuning its
            heuristics.
    """
    _domains[env_id], _fast_options[env_id] = domain, dict(fast_options or {})
    gym.register(
        env_id,
        entry_point="fair_envs.views.single:make_env",
        vector_entry_point="fair_envs.views.vector:make_vector_env",
        max_episode_steps=max_episode_steps,
        disable_env_checker=True,  # Gymnasium's checker warns about every vector reward.
        kwargs={"domain": env_id},
    )


def env_ids() -> list[str]:
    """The id of every registered domain, yours included."""
    return list(_domains)


def find_env(env: Any) -> Any:
    """The id or the function that a name means. An unknown id, and anything but text, is returned as it is.

    A name is an id in any letter case, "file.py:id" for an id that the file registers, or "file.py:function".
    A module may stand in place of the file. Our own ids need neither `fair/` nor their version.
    """
    if not isinstance(env, str) or env in gym.registry:
        return env
    place, _, name = env.strip().rpartition(":")
    if name.endswith(".py"):
        raise ValueError(f"say which env of the file is meant, as in {name}:me/Pond-v0 or {name}:make")
    if place and hasattr(load_object(f"{place}:"), name.partition(".")[0]):
        found = load_object(f"{place}:{name}")
        return next((env_id for env_id, domain in _domains.items() if domain is found), found)
    if not place and (ours := _our_id(name)):
        return ours
    if name not in gym.registry:
        import mo_gymnasium  # noqa: F401 - it registers its ids.
    alike = [env_id for env_id in gym.registry if plain(env_id) == plain(name)]
    return alike[0] if len(alike) == 1 else name


def _our_id(name: str) -> str | None:
    short = plain(name).removeprefix("fair/")
    specs = [spec for spec in gym.registry.values() if spec.namespace == "fair"]
    alike = [spec for spec in specs if short in (plain(spec.name), plain(f"{spec.name}-v{spec.version}"))]
    return max(alike, key=lambda spec: spec.version or 0).id if alike else None


def domain_of(env_id: str) -> str | Callable[..., "Dynamics"]:
    """What was given to `register`."""
    return _domains[domain_spec(env_id).id]


def fast_options(env: object) -> dict[str, Any]:
    return dict(_fast_options[domain_spec(str(env)).id]) if is_domain(env) else {}


def is_domain(env: object) -> bool:
    return isinstance(found := find_env(env), str) and found in _domains


def domain_spec(env_id: str) -> EnvSpec:
    if not is_domain(env_id):
        raise ValueError(f"unknown env {env_id!r}; choose from {', '.join(_domains)}")
    return gym.spec(find_env(env_id))


def build_dynamics(env_id: str, num_envs: int, options: dict[str, Any]) -> "Dynamics":
    domain = domain_of(env_id)
    build = resolve_name(domain) if isinstance(domain, str) else domain
    refuse_unknown(env_id, build, options)
    count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
    if count > 1_024:  # One copy shows what each costs, before all of them are allocated.
        with closing(build(1, **options)) as one:
            needed = 4 * count * one.observe().nbytes
        if needed > MAX_BYTES:
            raise ValueError(
                f"{count:,} copies of this env need about {needed / 2**30:,.0f} GB; the limit is {MAX_BYTES // 2**30}"
            )
    return build(count, **options)
