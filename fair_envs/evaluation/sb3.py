"""A Stable-Baselines3 model as a policy, seeing what it saw in training."""

import copy
import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.policy import Policy, batch_size

_SAFE_TO_OMIT = gym.wrappers.ClipAction, gym.wrappers.FlattenObservation, gym.wrappers.DtypeObservation
_ADVICE = "score it on a function that makes the env with that wrapper, in the state that training left it"


def from_sb3(model: Any, deterministic: bool = True, normalizer: Any = None) -> Policy:
    """A policy from a Stable-Baselines3 model. A recurrent one keeps its state, and a maskable one gets the masks.

    The `VecNormalize` and `VecFrameStack` of the model's env are applied, and the statistics stay as they are.

    Args:
        model: The trained model.
        deterministic: Whether to take the most likely action, or else to sample one.
        normalizer: For a model that was loaded without its env, the `VecNormalize` that it trained under. Pass
            False if that left the observations alone.
    """
    from stable_baselines3.common.vec_env import VecNormalize

    if not (normalizer is None or normalizer is False or isinstance(normalizer, VecNormalize)):
        raise ValueError(f"normalizer must be a VecNormalize, as from VecNormalize.load(path, env), not {normalizer!r}")
    layers = [*_layers(getattr(model, "env", None), "venv")][::-1]
    if any(isinstance(layer, VecNormalize) for layer in layers):
        layers = [normalizer if normalizer and isinstance(layer, VecNormalize) else layer for layer in layers]
    elif normalizer:
        layers = [*_layers(normalizer, "venv")][::-1] + _frame_stack(normalizer.observation_space, model)
    elif normalizer is None and _was_normalised(model):
        raise ValueError(
            "this model was trained under VecNormalize, whose statistics are not in its file: pass "
            "normalizer=VecNormalize.load(path, env), or normalizer=False if only rewards were normalised"
        )
    return _Model(model, deterministic, layers)


def _layers(env: Any, inside: str) -> Iterator[Any]:
    while env is not None:
        yield env
        env = vars(env).get(inside)


def _frame_stack(space: gym.Space, model: Any) -> list[Any]:
    """The stack, if there is one, that makes the model's observations from those in `space`."""
    from stable_baselines3.common.vec_env import StackedObservations

    frames = gym.spaces.flatdim(model.observation_space) // gym.spaces.flatdim(space)
    return [StackedObservations(1, frames, space)] if frames > 1 else []  # type: ignore[arg-type]


def _was_normalised(model: Any) -> bool:
    """The sign is a stored raw observation. Off-policy models always have one, so check their last one's bounds."""
    if getattr(model, "_last_original_obs", None) is None:
        return False
    if not hasattr(model, "replay_buffer"):
        return True
    return isinstance(model._last_obs, np.ndarray) and any(
        row not in model.observation_space for row in model._last_obs
    )


def _wrappers(envs: Any) -> set[str]:
    """The names of the Gymnasium wrappers of the first of these envs. One in another process can only be printed."""
    text = str(vars(envs).get("envs", [""])[0])
    if "remotes" in vars(envs):
        with suppress(OSError, EOFError):  # It is closed.
            (text,) = envs.env_method("__str__", indices=0)
    return set(re.findall(r"<(\w+)(?=<\w+[< ])", text))


def _transforms(kind: Any = gym.Wrapper) -> Iterator[str]:
    """The names of the wrappers that change what an env shows or is sent."""
    if issubclass(kind, gym.ObservationWrapper | gym.ActionWrapper) and not issubclass(kind, _SAFE_TO_OMIT):
        yield kind.__name__
    subclass: type
    for subclass in kind.__subclasses__():
        yield from _transforms(subclass)


def _refuse_other_bounds(seen: Any, sent: Any, envs: Any) -> None:
    """For a model without its training env, detect the commonest wrappers from the bounds of its spaces."""
    shown, taken = envs.single_observation_space, envs.single_action_space
    if _are_alike(seen, shown) and _is_unbounded(seen) and not _is_unbounded(shown):
        raise ValueError(f"this model saw {seen}, as under NormalizeObservation, but the env shows {shown}: {_ADVICE}")
    if (
        _are_alike(sent, taken)
        and taken.is_bounded()
        and not np.allclose([sent.low, sent.high], [taken.low, taken.high])
    ):
        raise ValueError(f"this model sent {sent}, as under RescaleAction, but the env takes {taken}: {_ADVICE}")


def _are_alike(ours: Any, theirs: Any) -> bool:
    return isinstance(ours, gym.spaces.Box) and isinstance(theirs, gym.spaces.Box) and ours.shape == theirs.shape


def _is_unbounded(space: gym.spaces.Box) -> bool:
    return not (space.bounded_below | space.bounded_above).any()


class _Model:
    def __init__(self, model: Any, deterministic: bool, layers: list[Any]) -> None:
        self.model, self.deterministic, self.layers = model, deterministic, layers
        self.space = (layers[0] if layers else model).observation_space
        self.wrappers = _wrappers(layers[0]) if layers else set()
        self.takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.reset([])

    def attach(self, envs: Any) -> None:
        if missing := self.wrappers.intersection(_transforms()) - _wrappers(envs.unwrapped):
            raise ValueError(f"this model was trained under {', '.join(sorted(missing))}: {_ADVICE}")
        if not self.wrappers:
            _refuse_other_bounds(self.space, getattr(self.model, "action_space", None), envs)

    def reset(self, seeds: Sequence[int]) -> None:
        self.rows, self.state = 0, None
        self.stacks: dict[int, Any] = {}

    def __call__(self, observations: Any, action_mask: np.ndarray | None = None) -> np.ndarray:
        space = self.space
        if isinstance(observations, np.ndarray) and observations.shape[2:] == space.shape and space.shape:
            # A team's agents share the model.
            actions = self(observations.reshape(-1, *space.shape), action_mask)
            return actions.reshape(*observations.shape[:2], *actions.shape[1:])
        rows = batch_size(observations)
        if rows != self.rows:
            self.reset([])
        starts, self.rows = np.full(rows, not self.rows), rows
        masks = {"action_masks": action_mask.reshape(rows, -1)} if self.takes_masks and action_mask is not None else {}
        actions, self.state = self.model.predict(
            self._seen(observations), state=self.state, episode_start=starts, deterministic=self.deterministic, **masks
        )
        return actions

    def _seen(self, observations: Any) -> Any:
        from stable_baselines3.common.vec_env import StackedObservations, VecFrameStack, VecNormalize, VecTransposeImage

        for index, layer in enumerate(self.layers):
            if isinstance(layer, VecNormalize):
                observations = layer.normalize_obs(observations)
            elif isinstance(layer, VecTransposeImage):
                observations = layer.transpose_observations(observations)
            elif isinstance(layer, VecFrameStack | StackedObservations):
                pattern = layer.stacked_obs if isinstance(layer, VecFrameStack) else layer
                stack = self.stacks[index] = self.stacks.get(index) or _resized(pattern, self.rows)
                observations, _ = stack.update(observations, np.zeros(self.rows, bool), [{}] * self.rows)
        return observations


def _resized(stack: Any, rows: int) -> Any:
    """An empty `StackedObservations` like this one, for another number of envs."""
    stack = copy.deepcopy(stack)
    for part in getattr(stack, "sub_stacked_observations", {"": stack}).values():
        part.stacked_obs = np.zeros((rows, *part.stacked_shape), part.stacked_obs.dtype)
    return stack
