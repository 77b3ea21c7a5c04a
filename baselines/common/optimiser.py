"""Adam for every seed at once, with each seed's gradient clipped alone."""

import torch
from torch import Tensor


class Adam:
    """For one (S, P) tensor of weights."""

    def __init__(self, weights: Tensor) -> None:
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)
        self.updates = weights.new_zeros(())

    def step(self, weights: Tensor, gradient: Tensor, learning_rate: float, max_norm: float) -> None:
        if max_norm:
            gradient.mul_(
                torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
                .clamp_(min=max_norm)
                .reciprocal_()
                .mul_(max_norm)
            )
        self.updates.add_(1)
        # The kernel behind torch.optim.Adam(fused=True), whose wrapper costs more than the update.
        torch._fused_adam_(
            [weights.data],
            [gradient],
            [self.mean],
            [self.square],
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

    def state(self) -> dict[str, Tensor]:
        return vars(self)
