"""The transformer block in PyTorch. As a program, it prints the KiB by which training it raises the peak memory."""

import re
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

SHAPE, HEADS = (8, 128, 384), 12


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.before_attention, self.before_network = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, h: Tensor) -> Tensor:
        x = self.before_attention(h)
        q, k, v = (layer(x).unflatten(-1, (HEADS, -1)).transpose(1, 2) for layer in (self.query, self.key, self.value))
        h = h + self.mix(nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return h.add(self.down(nn.functional.gelu(self.up(self.before_network(h)))))


def trainer(compiled: bool) -> tuple[Callable[[], Tensor | None], dict[str, Tensor]]:
    """A step, which returns the input's gradient, and the arrays that the first one starts from."""
    torch.manual_seed(0)
    block, x, target = Block(SHAPE[2]), torch.randn(SHAPE, requires_grad=True), torch.randn(SHAPE)
    # The fused optimiser is PyTorch's fastest, though not its default.
    optimizer = torch.optim.Adam(block.parameters(), fused=True)

    def loss() -> Tensor:
        return nn.functional.mse_loss(block(x), target)

    forward = torch.compile(loss) if compiled else loss

    def step() -> Tensor | None:
        optimizer.zero_grad()
        x.grad = None
        torch.autograd.backward(forward())
        optimizer.step()
        return x.grad

    return step, {**block.state_dict(), "x": x.detach(), "target": target}


def status_kib(process: int | str, field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0])


def main() -> None:
    # The first optimiser imports much of PyTorch, which is not the step's memory.
    torch.optim.Adam([torch.zeros(1)], fused=True)
    before = status_kib("self", "RssAnon")
    step, _ = trainer(compiled=False)
    for _ in range(10):
        step()
    print(status_kib("self", "VmHWM") - status_kib("self", "RssFile") - before)


if __name__ == "__main__":
    main()
