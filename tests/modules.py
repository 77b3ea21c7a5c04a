"""Networks as users would write them."""

from torch import nn


class Gated(nn.Module):
    state_size = 4

    def __init__(self, inputs, outputs):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 4), nn.Linear(4, outputs)

    def forward(self, inputs, state):
        state = self.cell(inputs, state)
        return self.head(state), state
