"""Times eager PyTorch on the workloads of workloads.cpp, and prints each one's name and seconds. Floats stay floats."""

import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from pytorch import seconds_each
from torch import nn

Work = Callable[[], torch.Tensor]


class Block(nn.Module):
    """A transformer's layer: BERT's, or else a causal one that normalises first."""

    def __init__(self, width: int, heads: int, causal: bool) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.network = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def attend(self, x: torch.Tensor, mask: torch.Tensor | None) -> Any:
        q, k, v = (own(x).unflatten(2, (self.heads, -1)).transpose(1, 2) for own in (self.query, self.key, self.value))
        return self.mix(F.scaled_dot_product_attention(q, k, v, mask, is_causal=self.causal).transpose(1, 2).flatten(2))

    def forward(self, h: torch.Tensor, mask: torch.Tensor | None = None) -> Any:
        if self.causal:
            h = h + self.attend(self.first_norm(h), None)
            return h + self.network(self.second_norm(h))
        h = self.first_norm(h + self.attend(h, mask))
        return self.second_norm(h + self.network(h))


def minilm() -> Work:
    words, places, norm = nn.Embedding(128, 384), torch.randn(128, 384), nn.LayerNorm(384)
    blocks, tokens = [Block(384, 12, causal=False) for _ in range(6)], torch.randint(128, (32, 128))

    def embed() -> torch.Tensor:
        with torch.inference_mode():
            used = tokens != -1
            h = norm(words(tokens) + places)
            for block in blocks:
                h = block(h, used[:, None, None, :])
            return F.normalize((h * used[..., None]).sum(1) / used.sum(1, keepdim=True))

    return embed


def training_step() -> Work:
    letters, places = nn.Embedding(65, 96), nn.Embedding(64, 96)
    rest = nn.Sequential(*(Block(96, 4, causal=True) for _ in range(3)), nn.LayerNorm(96), nn.Linear(96, 65))
    parameters = [*letters.parameters(), *places.parameters(), *rest.parameters()]
    optimizer, text = torch.optim.AdamW(parameters, fused=True), torch.randint(65, (32, 65))

    def step() -> torch.Tensor:
        loss = F.cross_entropy(rest(letters(text[:, :-1]) + places.weight).flatten(0, 1), text[:, 1:].flatten())
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        optimizer.zero_grad()
        return loss

    return step


def decoded_token() -> Work:
    def drawn(*shape: int) -> torch.Tensor:
        return torch.normal(0, shape[-1] ** -0.5, shape).bfloat16()

    matrices = [(576, 576), (192, 576), (192, 576), (576, 576), (1536, 576), (1536, 576), (576, 1536)]
    layers = [[drawn(*shape) for shape in [*matrices, (1, 3, 256, 64), (1, 3, 256, 64)]] for _ in range(30)]
    words, gains, start, cos, sin = drawn(49152, 576), drawn(576), drawn(1, 576), drawn(64), drawn(64)

    def norm(x: torch.Tensor) -> torch.Tensor:
        return F.rms_norm(x, (576,), gains, 1e-5)

    def turned(x: torch.Tensor) -> torch.Tensor:
        return x * cos + torch.cat((-x[..., 32:], x[..., :32]), -1) * sin

    def step() -> torch.Tensor:
        h = start
        for query, key, value, mix, gate, up, down, keys, values in layers:
            x = norm(h)
            q, k, v = (F.linear(x, w).view(1, -1, 1, 64) for w in (query, key, value))
            keys[:, :, -1:], values[:, :, -1:] = turned(k), v
            h = h + F.linear(F.scaled_dot_product_attention(turned(q), keys, values, enable_gqa=True).view(1, -1), mix)
            x = norm(h)
            h = h + F.linear(F.silu(F.linear(x, gate)) * F.linear(x, up), down)
        return F.linear(norm(h), words)

    return step


def on(function: Callable[..., torch.Tensor], *shapes: tuple[int, ...], dtype: torch.dtype = torch.float32) -> Work:
    operands = [torch.randn(shape, dtype=dtype) for shape in shapes]
    return lambda: function(*operands)


def convolution(inputs: int, outputs: int, side: int, kernel: int, groups: int) -> Work:
    shapes = (32, inputs, side, side), (outputs, inputs // groups, kernel, kernel)
    return on(lambda x, w: F.conv2d(x, w, padding=kernel // 2, groups=groups), *shapes)


def workloads() -> Iterator[tuple[str, Callable[[], Work]]]:
    yield "MiniLM, 32 x 128", minilm
    yield "char_transformer's training step", training_step
    yield "SmolLM2's decoded token, bfloat16", decoded_token
    causal = partial(F.scaled_dot_product_attention, is_causal=True)
    yield "causal attention, 2 x 16 x 2048 x 64", partial(on, causal, *[(2, 16, 2048, 64)] * 3)
    for name, dtype in [("float", torch.float32), ("bfloat16", torch.bfloat16)]:
        yield f"one row by 28672 x 8192, {name}", partial(on, F.linear, (8192,), (28672, 8192), dtype=dtype)
        yield f"product of 4096 x 4096, {name}", partial(on, torch.matmul, (4096, 4096), (4096, 4096), dtype=dtype)
    for batch, length, width in [(32, 128, 32), (8, 512, 64), (8, 197, 64)]:
        yield (
            f"product of 12 permuted heads, {batch} x {length} x {width}",
            partial(on, lambda q, k: q.permute(0, 2, 1, 3) @ k.permute(0, 2, 3, 1), *[(batch, length, 12, width)] * 2),
        )
    yield "3 x 3 convolution, 32 x 64 x 56 x 56", partial(convolution, 64, 64, 56, 3, 1)
    yield "1 x 1 convolution, 32 x 256 x 56 x 56", partial(convolution, 256, 64, 56, 1, 1)
    yield "3 x 3 depthwise, 32 x 512 x 14 x 14", partial(convolution, 512, 512, 14, 3, 512)
    yield "7 x 7 depthwise, 32 x 96 x 56 x 56", partial(convolution, 96, 96, 56, 7, 96)
    yield (
        "five-point stencil of rolls, 8192 x 8192",
        partial(on, lambda u: u.roll(1, 0) + u.roll(-1, 0) + u.roll(1, 1) + u.roll(-1, 1) - 4 * u, (8192, 8192)),
    )


def main() -> None:
    torch.set_default_device("cuda")
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    status = 0
    for name, prepare in workloads():
        try:
            work = prepare()
            seconds_each(work, 3)
            print(name, statistics.median(seconds_each(work) for _ in range(5)), sep="\t", flush=True)
        except (AttributeError, RuntimeError, TypeError) as error:  # as from a PyTorch before 2.5
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
    sys.exit(status)


if __name__ == "__main__":
    main()
