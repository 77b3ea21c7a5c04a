"""ReLU networks with a leading seed axis, so that one call serves every seed.

They are so small that autograd's bookkeeping would cost more than their arithmetic. The backward pass is
therefore written out, into buffers that are allocated once; a test compares it with autograd.

Copying or pickling would part the views that share memory, so each class here links its own again.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from baselines.products import product, suits_kernel


class Shared:
    """A tensor, and a NumPy array for kernels to work on. On the CPU they are the same memory."""

    def __init__(self, shape: Sequence[int], device: torch.device) -> None:
        self.host = torch.zeros(*shape, dtype=torch.float32, device="cpu")
        self.array = self.host.numpy()
        self.tensor = self.host.to(device)

    def __reduce__(self) -> Any:
        return Shared, (self.array.shape, self.tensor.device)

    def upload(self) -> None:
        if self.tensor is not self.host:
            self.tensor.copy_(self.host)

    def download(self) -> np.ndarray:
        if self.tensor is not self.host:
            self.host.copy_(self.tensor)
        return self.array


class Parameters:
    """Every seed's weights (S, in, out) and biases (S, 1, out), as views of one flat tensor."""

    def __init__(self, sizes: Sequence[int], seeds: int, device: torch.device) -> None:
        self.sizes, self.seeds, self.device = tuple(sizes), seeds, device
        shapes = [(rows, outputs) for inputs, outputs in pairwise(sizes) for rows in (inputs, 1)]
        self.flat = torch.zeros(seeds * sum(map(np.prod, shapes)), dtype=torch.float32, device=device)
        self.blocks = [block.view(seeds, -1) for block in self.flat.split([seeds * a * b for a, b in shapes])]
        views = [block.view(seeds, *shape) for block, shape in zip(self.blocks, shapes, strict=True)]
        self.weights, self.biases = views[::2], views[1::2]

    def __reduce__(self) -> Any:
        return Parameters, (self.sizes, self.seeds, self.device), {"flat": self.flat}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.flat.copy_(state["flat"])

    def like(self) -> "Parameters":
        return Parameters(self.sizes, self.seeds, self.device)

    def of_seed(self, index: int) -> "Parameters":
        """A copy of one seed's network on the CPU."""
        single = Parameters(self.sizes, 1, torch.device("cpu"))
        single.flat.copy_(torch.cat([block[index] for block in self.blocks]))
        return single

    def finite(self) -> np.ndarray:
        return torch.cat(self.blocks, dim=1).isfinite().all(dim=1).cpu().numpy()


class Network:
    """Parameters with their gradient and their Adam state."""

    def __init__(self, sizes: Sequence[int], seeds: Sequence[int], device: torch.device, salt: int) -> None:
        self.parameters = Parameters(sizes, len(seeds), device)
        self.gradient = self.parameters.like()
        self.moments = [torch.zeros_like(self.parameters.flat) for _ in range(2)]
        self.updates = torch.zeros((), dtype=torch.float32, device=device)
        for index, seed in enumerate(seeds):
            random = np.random.RandomState([seed, salt])
            for weight, bias in zip(self.parameters.weights, self.parameters.biases, strict=True):
                # A last layer near zero starts from a uniform policy and from the mean value.
                bound = (0.01 if weight is self.parameters.weights[-1] else 1) / weight.shape[1] ** 0.5
                weight[index] = torch.from_numpy(random.uniform(-bound, bound, weight.shape[1:]) * 3**0.5)
                bias[index] = torch.from_numpy(random.uniform(-bound, bound, bias.shape[1:]))
        self._norms = torch.zeros(len(self.gradient.blocks), len(seeds), 1, dtype=torch.float32, device=device)
        self._block_norms = list(self._norms)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _block_norms=list(state["_norms"]))

    def clip_gradient(self, max_norm: float) -> None:
        for block, norm in zip(self.gradient.blocks, self._block_norms, strict=True):
            torch.linalg.vector_norm(block, dim=1, keepdim=True, out=norm)
        excess = torch.linalg.vector_norm(self._norms, dim=0).clamp_(min=max_norm)
        torch._foreach_mul_(self.gradient.blocks, [excess.reciprocal_().mul_(max_norm)] * len(self._block_norms))

    def step(self, learning_rate: float, max_grad_norm: float) -> None:
        if max_grad_norm:
            self.clip_gradient(max_grad_norm)
        self.updates += 1
        # The kernel behind torch.optim.Adam(fused=True), whose wrapper costs more than the update.
        torch._fused_adam_(
            [self.parameters.flat],
            [self.gradient.flat],
            self.moments[:1],
            self.moments[1:],
            [],
            [self.updates],
            lr=learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def tensors(self, name: str) -> dict[str, torch.Tensor]:
        parts = {
            "parameters": self.parameters.flat,
            "mean": self.moments[0],
            "square": self.moments[1],
            "updates": self.updates,
        }
        return {f"{name}.{part}": tensor for part, tensor in parts.items()}


class Pass:
    """The buffers for running a network on one batch size: inputs (S, B, in) and outputs (S, B, out)."""

    def __init__(self, parameters: Parameters, batch: int, inputs: Shared | None = None) -> None:
        seeds, sizes, device = parameters.seeds, parameters.sizes, parameters.device
        self.inputs = inputs or Shared((seeds, batch, sizes[0]), device)
        self._arguments: tuple = parameters, batch, self.inputs
        self.outputs = Shared((seeds, batch, sizes[-1]), device)
        hidden = [parameters.flat.new_zeros(seeds, batch, size) for size in sizes[1:-1]]
        self.activations = [self.inputs.tensor, *hidden, self.outputs.tensor]
        self._forward = []
        for n, (weight, bias) in enumerate(zip(parameters.weights, parameters.biases, strict=True)):
            below, above = self.activations[n : n + 2]
            gate = above if n < len(hidden) else None
            self._forward += product(below, weight, above, fused=suits_kernel(weight), bias=bias, gate=gate)

    def __reduce__(self) -> Any:
        return type(self), self._arguments

    def forward(self) -> np.ndarray:
        self.inputs.upload()
        for step in self._forward:
            step()
        return self.outputs.download()


class TrainingPass(Pass):
    """After `forward`, write the loss's gradient at the outputs into `errors.array` and call `backward`."""

    def __init__(self, network: Network, batch: int, inputs: Shared | None = None) -> None:
        super().__init__(network.parameters, batch, inputs)
        self._arguments = network, batch, self.inputs
        self.errors = Shared(self.outputs.array.shape, network.parameters.device)
        error, gradient = self.errors.tensor, network.gradient
        ones = error.new_ones(len(error), 1, batch)
        self._backward = []
        for n, weight in reversed(list(enumerate(network.parameters.weights))):
            below, fused = self.activations[n], suits_kernel(weight)
            self._backward += product(below.mT, error, gradient.weights[n], fused=fused)
            self._backward += product(ones, error, gradient.biases[n], fused=fused)
            if n:
                error, above = torch.zeros_like(below), error
                self._backward += product(above, weight.mT, error, fused=fused, gate=below)

    def backward(self) -> None:
        self.errors.upload()
        for step in self._backward:
            step()
