"""Any `nn.Module`, built once for each seed and run for all seeds at once."""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from baselines import kernels
from baselines.kernels.tape import Replayed, is_recording
from baselines.networks.mlp import MOST_ACTING_ROWS, Network

Builder = Callable[[int, int], nn.Module]
"""(inputs, outputs) -> one seed's module, which maps (B, inputs) to (B, outputs).

A recurrent module has a `state_size`, and maps inputs and a state (B, state_size) to outputs and the next state.
"""
_TABLES = "_parameters", "_buffers"


@dataclass
class _Inputs:
    inputs: Tensor


class Stacked(Network):
    """Runs under `vmap`, or seed by seed where the module does not suit that. It is in training mode in a loss."""

    _views: tuple[int, dict[str, Tensor]] = 0, {}

    def __init__(
        self,
        build: Builder,
        inputs: int,
        shape: tuple[int, ...],
        seeds: Sequence[int],
        units: np.ndarray | None = None,
        dueling: bool = False,
        salt: int = 0,
    ) -> None:
        super().__init__(inputs, shape, len(seeds), units, dueling)
        modules = [_built(build, inputs, self.raw_outputs, seed, salt) for seed in seeds]
        self._template = (modules[0],)  # In a tuple, so that its own parameters are not this module's.
        self.state_size = getattr(modules[0], "state_size", 0)
        tensors = list(map(_named_tensors, modules))
        self.trained = {name: tuple(part.shape) for name, part in tensors[0].items() if part.requires_grad}
        self.fixed = [name for name in tensors[0] if name not in self.trained]
        if not self.trained:
            raise ValueError("the network has no parameter to train")
        self.places = _places(modules[0])
        rows = [torch.cat([own[name].detach().flatten() for name in self.trained]) for own in tensors]
        self.hold(torch.stack(rows))
        for index, name in enumerate(self.fixed):
            self.register_buffer(f"fixed_{index}", torch.stack([own[name].detach() for own in tensors]))
        self.batches_seeds = len(seeds) > 1 and self._suits_vmap()
        self.static_loss = vars(modules[0]).get("static_loss", vars(type(modules[0])).get("static_loss", False))
        """Whether the module, or its own class, promises the same operations at every call."""
        self._acting: tuple = None, None, None

    def forward(self, inputs: Tensor) -> Tensor:
        if self.state_size:
            raise ValueError("this network is recurrent, so it needs a state: call unroll")
        return self.shaped(self._for_each_seed(_apply_once, inputs)[0])

    def unroll(self, inputs: Tensor, state: Tensor, keeps: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Run C sequences of L steps, given as (S, L * C, F) step after step, from their states (S, C, H).

        `keeps` (S, L * C) is 0 where an episode begins. Returns every step's outputs and the last states.
        """
        keeps = inputs.new_ones(inputs.shape[:2]) if keeps is None else keeps
        outputs, state = self._for_each_seed(_apply_in_turn, inputs, state, keeps)
        return self.shaped(outputs), state

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        if inputs is not self._acting[0] or self.array() is not self._acting[1]:
            if self.can_replay() and inputs.shape[1] <= MOST_ACTING_ROWS:  # An actor refills one array at every step.
                self._acting = (
                    inputs,
                    self.array(),
                    partial(Replayed(lambda batch: self(batch.inputs)), _Inputs(torch.from_numpy(inputs))),
                )
            return super().predict(inputs)
        with torch.no_grad():
            return self._acting[2]().numpy().copy("K")

    @property
    def fork_safe(self) -> bool:
        return getattr(self._template[0], "fork_safe", False)

    def can_replay(self) -> bool:
        return self.static_loss and self.weights.is_cpu and bool(kernels.fused())

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_acting": (None, None, None), "_views": Stacked._views}

    def _for_each_seed(self, function: Callable[..., tuple], *arguments: Tensor) -> tuple[Tensor, ...]:
        module, learning = self._template[0], torch.is_grad_enabled() and self.weights.requires_grad
        if module.training != learning:
            module.train(learning)
        tensors = self._tensors() if learning or is_recording() else self._fixed_views()
        originals = [table[name] for table, name, _ in self.places]

        def with_own_tensors(*parts: Tensor) -> tuple:
            own, given = dict(zip(tensors, parts, strict=False)), parts[len(tensors) :]
            if not self.places:
                return function(lambda *inputs: functional_call(module, own, inputs), *given)
            for table, name, source in self.places:
                table[name] = own[source]
            return function(module, *given)

        try:
            if self.batches_seeds:
                return vmap(with_own_tensors, randomness="different")(*tensors.values(), *arguments)
            results = map(with_own_tensors, *(part.unbind() for part in (*tensors.values(), *arguments)))
            return tuple(torch.stack(parts) for parts in zip(*results, strict=True))
        finally:
            for (table, name, _), original in zip(self.places, originals, strict=True):
                table[name] = original

    def _tensors(self) -> dict[str, Tensor]:
        """Every parameter and buffer of the module, with a seed axis in front."""
        counts = [prod(shape) for shape in self.trained.values()]
        parts = self.weights.split_with_sizes([*counts, self.weights.shape[1] - sum(counts)], 1)
        trained = {
            name: part.view(-1, *shape) for (name, shape), part in zip(self.trained.items(), parts, strict=False)
        }
        return {**trained, **dict(zip(self.fixed, self.buffers(), strict=True))}

    def _fixed_views(self) -> dict[str, Tensor]:
        """`_tensors` without a gradient. They share the weights' memory, so they serve until that moves."""
        if self._views[0] != self.weights.data_ptr():
            with torch.no_grad():
                self._views = self.weights.data_ptr(), {name: part.detach() for name, part in self._tensors().items()}
        return self._views[1]

    def _suits_vmap(self) -> bool:
        trial = copy.deepcopy(self)  # Normalising layers remember what they see.
        trial.batches_seeds = True
        with warnings.catch_warnings(), torch.random.fork_rng([]):
            warnings.filterwarnings("error", ".*batching rule")
            try:
                with torch.no_grad():
                    trial._on_zeros()
                with torch.enable_grad():
                    trial._on_zeros().sum().backward()
            except Exception:
                return False
        return True

    def _on_zeros(self) -> Tensor:
        inputs, state = (self.weights.new_zeros(len(self.weights), 2, size) for size in (self.inputs, self.state_size))
        return self.unroll(inputs, state)[0] if self.state_size else self(inputs)

    def of_seed(self, index: int | list[int]) -> "Stacked":
        single = super().of_seed(index)
        single.batches_seeds &= len(single.weights) > 1
        return single

    def module(self, index: int = 0) -> nn.Module:
        module = copy.deepcopy(self._template[0]).eval()
        own = _named_tensors(module)
        for name, part in self._tensors().items():
            own[name].data.copy_(part[index])
        return module

    def describe(self) -> dict[str, Any]:
        layers = [type(part).__name__ for part in self._template[0].modules()]
        return {"parameters": {name: list(shape) for name, shape in self.trained.items()}, "layers": layers[1:]}


def _apply_once(module: Callable[..., Any], inputs: Tensor) -> tuple[Tensor]:
    return (module(inputs),)


def _apply_in_turn(module: Callable[..., Any], inputs: Tensor, state: Tensor, keeps: Tensor) -> tuple:
    outputs = []
    for step, keep in zip(inputs.split(len(state)), keeps.unsqueeze(1).split(len(state)), strict=True):
        output, state = module(step, state * keep)
        outputs.append(output)
    return torch.cat(outputs), state


def _places(module: nn.Module) -> list[tuple[dict, str, str]]:
    """The table and the key under which torch keeps each named tensor. A tied one has several places.

    Writing there costs a fraction of `functional_call`. The tables are private, so this is empty if they have gone.
    """
    names = {id(part): name for name, part in _named_tensors(module).items()}
    tables = [vars(owner).get(kind, {}) for owner in module.modules() for kind in _TABLES]
    places = [(table, key, names[id(part)]) for table in tables for key, part in table.items() if id(part) in names]
    return places if {name for *_, name in places} == set(names.values()) else []


def _named_tensors(module: nn.Module) -> dict[str, Tensor]:
    return {**dict(module.named_parameters()), **dict(module.named_buffers())}


def _built(build: Builder, inputs: int, outputs: int, seed: int, salt: int) -> nn.Module:
    """One seed's module, initialised by that seed alone, and tried once."""
    if isinstance(build, nn.Module) or not callable(build):
        raise ValueError("network must be a function or class that builds a new nn.Module from (inputs, outputs)")
    with torch.random.fork_rng([]), torch.no_grad():
        torch.default_generator.manual_seed(int(np.random.RandomState([seed, salt]).randint(2**32)))
        module = build(inputs, outputs)
        if not isinstance(module, nn.Module):
            raise ValueError(f"network must return an nn.Module, not {type(module).__name__}")
        module = module.to("cpu", torch.float32).eval()
        size = getattr(module, "state_size", 0)
        wanted = [(2, outputs), (2, size)][: 1 + bool(size)]
        rule = f"the network must map (batch, {inputs}) to (batch, {outputs})"
        try:
            result = module(*(torch.zeros(2, width, dtype=torch.float32) for width in (inputs, size) if width))
        except (RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"{rule}, or be recurrent and have a state_size, but: {error}") from error
    shapes = [tuple(getattr(part, "shape", ())) for part in (result if isinstance(result, tuple) else [result])]
    if shapes != wanted:
        state = f" and a state (batch, {size})" if size else ", or be recurrent and have a state_size"
        raise ValueError(f"{rule}{state}, but for a batch of 2 it gave {' and '.join(map(str, shapes))}")
    return module
