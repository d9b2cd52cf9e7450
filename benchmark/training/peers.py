"""A transformer block's step, an LSTM's passes and depthwise convolutions in PyTorch. Calls return a gradient."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

HEADS = 12


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.before_attention = nn.LayerNorm(width)
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.before_network = nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, h: Tensor) -> Tensor:
        x = self.before_attention(h)
        q, k, v = (layer(x).unflatten(-1, (HEADS, -1)).transpose(1, 2) for layer in (self.query, self.key, self.value))
        h = h + self.mix(nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return h.add(self.down(nn.functional.gelu(self.up(self.before_network(h)))))


def fill(model: nn.Module, weights: Iterable[Any]) -> None:
    for parameter, values in zip(model.parameters(), weights, strict=True):
        parameter.data.copy_(torch.tensor(values).view_as(parameter))


def block(way: str, inputs: Any, wanted: Any, *weights: Any) -> Callable[[], Tensor | None]:
    model, x, target = Block(inputs.shape[2]), torch.tensor(inputs, requires_grad=True), torch.tensor(wanted)
    fill(model, weights)
    # The fused optimiser is PyTorch's fastest, though not its default.
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def loss() -> Tensor:
        return nn.functional.mse_loss(model(x), target)

    forward = torch.compile(loss) if way == "compiled" else loss

    def step() -> Tensor | None:
        optimizer.zero_grad()
        x.grad = None
        torch.autograd.backward(forward())
        optimizer.step()
        return x.grad

    return step


def lstm(way: str, inputs: Any, *weights: Any) -> Callable[[], Tensor | None]:
    cell, x = nn.LSTM(inputs.shape[2], weights[1].shape[1]), torch.tensor(inputs, requires_grad=True)
    fill(cell, weights)
    of_input, of_state, input_bias, state_bias = cell.parameters()

    def loop() -> Tensor:
        h = c = torch.zeros(x.shape[1], cell.hidden_size)
        outputs = []
        # Indexing x at each step would make PyTorch's backward pass quadratic.
        for row in x.unbind():
            z = nn.functional.linear(row, of_input, input_bias) + nn.functional.linear(h, of_state, state_bias)
            let_in, keep, fresh, let_out = z.chunk(4, 1)
            c = keep.sigmoid() * c + let_in.sigmoid() * fresh.tanh()
            h = let_out.sigmoid() * c.tanh()
            outputs.append(h)
        return torch.stack(outputs)

    def both_ways() -> Tensor | None:
        cell.zero_grad()
        x.grad = None
        torch.autograd.backward((loop() if way == "loop" else cell(x)[0]).square().sum())
        return x.grad

    return both_ways


def depthwise(passes: str, layout: str, x: Any, w: Any) -> Callable[[], Tensor]:
    order = torch.channels_last if layout == "pixels" else torch.contiguous_format
    images, filters = (
        torch.tensor(array).contiguous(memory_format=order).requires_grad_(passes == "backward") for array in (x, w)
    )

    def call() -> Tensor:
        y = nn.functional.conv2d(images, filters, padding=w.shape[2] // 2, groups=w.shape[0])
        return y if passes == "forward" else torch.autograd.grad(y, (images, filters), y.detach())[1]

    return call
