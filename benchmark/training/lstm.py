"""An LSTM's forward and backward passes in PyTorch, as a plain loop and as its own layer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

BATCH, INPUTS, WIDTH = 32, 128, 256


def passes(length: int) -> tuple[Callable[[], Tensor | None], Callable[[], Tensor | None], dict[str, Tensor]]:
    """The loop and the layer, each of which returns the input's gradient, and the arrays that they read."""
    torch.manual_seed(0)
    cell, x = nn.LSTM(INPUTS, WIDTH), torch.randn(length, BATCH, INPUTS, requires_grad=True)
    of_input, of_state, input_bias, state_bias = cell.parameters()

    def loop() -> Tensor:
        h = c = torch.zeros(BATCH, WIDTH)
        outputs = []
        # Indexing x at each step would make PyTorch's backward pass quadratic.
        for row in x.unbind():
            z = nn.functional.linear(row, of_input, input_bias) + nn.functional.linear(h, of_state, state_bias)
            let_in, keep, fresh, let_out = z.chunk(4, 1)
            c = keep.sigmoid() * c + let_in.sigmoid() * fresh.tanh()
            h = let_out.sigmoid() * c.tanh()
            outputs.append(h)
        return torch.stack(outputs)

    def both_ways(forward: Callable[[], Tensor]) -> Tensor | None:
        cell.zero_grad()
        x.grad = None
        torch.autograd.backward(forward().square().sum())
        return x.grad

    return lambda: both_ways(loop), lambda: both_ways(lambda: cell(x)[0]), {**cell.state_dict(), "x": x.detach()}
