"""ReLU networks with a leading seed axis, so that one torch call serves every seed.

They are so small that autograd's bookkeeping would cost more than their arithmetic. The backward pass is
therefore written out, into buffers that are allocated once; a test compares it with autograd.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

_relu_backward = torch.ops.aten.threshold_backward.grad_input


class Shared:
    """A tensor, and a NumPy array for kernels to work on. On the CPU they are the same memory."""

    def __init__(self, shape: Sequence[int], device: torch.device) -> None:
        self.host = torch.zeros(*shape, dtype=torch.float32, device="cpu")
        self.array = self.host.numpy()
        self.tensor = self.host.to(device)

    def upload(self) -> None:
        if self.tensor is not self.host:
            self.tensor.copy_(self.host)

    def download(self) -> np.ndarray:
        if self.tensor is not self.host:
            self.host.copy_(self.tensor)
        return self.array


class Parameters:
    """Every seed's weights (S, out, in) and biases (S, out, 1), as views of one flat tensor."""

    def __init__(self, sizes: Sequence[int], seeds: int, device: torch.device) -> None:
        self.sizes, self.seeds, self.device = tuple(sizes), seeds, device
        shapes = [shape for inputs, outputs in pairwise(sizes) for shape in ((outputs, inputs), (outputs, 1))]
        # BLAS is several times faster when the long side of the first layer comes last in memory.
        self.is_turned = sizes[0] < sizes[1]
        if self.is_turned:
            shapes[0] = shapes[0][::-1]
        self.flat = torch.zeros(seeds * sum(map(np.prod, shapes)), dtype=torch.float32, device=device)
        self.blocks = [block.view(seeds, -1) for block in self.flat.split([seeds * a * b for a, b in shapes])]
        views = [block.view(seeds, *shape) for block, shape in zip(self.blocks, shapes, strict=True)]
        self.weights, self.biases = [views[0].mT if self.is_turned else views[0], *views[2::2]], views[1::2]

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
                bound = (0.01 if weight is self.parameters.weights[-1] else 1) / weight.shape[2] ** 0.5
                weight[index] = torch.from_numpy(random.uniform(-bound, bound, weight.shape[1:]) * 3**0.5)
                bias[index] = torch.from_numpy(random.uniform(-bound, bound, bias.shape[1:]))
        self._norms = torch.zeros(len(self.gradient.blocks), len(seeds), 1, dtype=torch.float32, device=device)
        self._block_norms = list(self._norms)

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
    """The buffers for running a network on one batch size: inputs (S, B, in) and outputs (S, out, B)."""

    def __init__(self, parameters: Parameters, batch: int, inputs: Shared | None = None) -> None:
        seeds, sizes, device = parameters.seeds, parameters.sizes, parameters.device
        self.parameters = parameters
        self.inputs = inputs or Shared((seeds, batch, sizes[0]), device)
        self.outputs = Shared((seeds, sizes[-1], batch), device)
        hidden = [torch.zeros(seeds, size, batch, dtype=torch.float32, device=device) for size in sizes[1:-1]]
        self.activations = [self.inputs.tensor.mT, *hidden, self.outputs.tensor]
        layers = zip(parameters.biases, parameters.weights, self.activations, self.activations[1:], strict=False)
        *self._hidden_layers, self._last_layer = layers

    def forward(self) -> np.ndarray:
        self.inputs.upload()
        for bias, weight, below, above in self._hidden_layers:
            torch.baddbmm(bias, weight, below, out=above).relu_()
        bias, weight, below, above = self._last_layer
        torch.baddbmm(bias, weight, below, out=above)
        return self.outputs.download()


class TrainingPass(Pass):
    """After `forward`, write the loss's gradient at the outputs into `errors.array` and call `backward`."""

    def __init__(self, network: Network, batch: int, inputs: Shared | None = None) -> None:
        super().__init__(network.parameters, batch, inputs)
        self.errors = Shared(self.outputs.array.shape, network.parameters.device)
        errors = [*map(torch.zeros_like, self.activations[1:-1]), self.errors.tensor]
        gradient, weights = network.gradient, network.parameters.weights
        self._upper_layers = [
            (
                errors[n],
                self.activations[n],
                self.activations[n].mT,
                weights[n].mT,
                errors[n - 1],
                gradient.weights[n],
                gradient.biases[n],
            )
            for n in range(len(weights) - 1, 0, -1)
        ]
        product = [errors[0], self.inputs.tensor, gradient.weights[0]]
        if gradient.is_turned:
            product = [product[1].mT, product[0].mT, product[2].mT]
        self._first_layer = *product, errors[0], gradient.biases[0]

    def backward(self) -> None:
        self.errors.upload()
        for (
            error,
            below,
            below_turned,
            weight_turned,
            error_below,
            weight_gradient,
            bias_gradient,
        ) in self._upper_layers:
            torch.bmm(error, below_turned, out=weight_gradient)
            torch.sum(error, 2, keepdim=True, out=bias_gradient)
            torch.bmm(weight_turned, error, out=error_below)
            _relu_backward(error_below, below, 0, grad_input=error_below)
        left, right, weight_gradient, error, bias_gradient = self._first_layer
        torch.bmm(left, right, out=weight_gradient)
        torch.sum(error, 2, keepdim=True, out=bias_gradient)
