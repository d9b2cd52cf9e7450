"""Writes fixtures.cpp: PyTorch's results and gradients for small inputs. The tests themselves do not need PyTorch."""

import math
import textwrap
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as f

Shape = tuple[int, ...]
arrays: dict[str, Tensor] = {}


def pattern(shape: Shape, salt: int) -> Tensor:
    """The same values as `pattern` in support.cpp."""
    index = torch.arange(1, math.prod(shape) + 1, dtype=torch.float64)
    return (2 * torch.sin(0.37 * index * index + salt)).reshape(shape)


def layer(name: str, forward: Callable[..., Tensor], *shapes: Shape) -> None:
    inputs = [pattern(shape, salt).requires_grad_() for salt, shape in enumerate(shapes)]
    arrays[name] = result = forward(*inputs)
    dy = pattern(tuple(result.shape), 9) if result.dim() > 0 else None
    for number, gradient in enumerate(torch.autograd.grad(result, inputs, dy)):
        arrays[f"{name}.{number}"] = gradient


def optimizer(name: str, make: Callable[[list[Tensor]], torch.optim.Optimizer]) -> None:
    arrays[name] = value = pattern((2, 3), 0).requires_grad_()
    stepper = make([value])
    for step in range(1, 4):
        value.grad = pattern((2, 3), step)
        stepper.step()


def activations() -> None:
    for name in ("relu", "leaky_relu", "sigmoid", "tanh", "gelu", "silu", "softplus"):
        layer(name, getattr(f, name), (11,))
    layer("gelu_tanh", lambda x: f.gelu(x, approximate="tanh"), (11,))
    layer("steep_leaky_relu", lambda x: f.leaky_relu(x, 0.3), (11,))
    layer("sharp_softplus", lambda x: f.softplus(x, 3, 4), (11,))
    layer("softmax", lambda x: f.softmax(x, 1), (2, 3, 2))
    layer("log_softmax", lambda x: f.log_softmax(x, -1), (3, 5))
    layer("snake", lambda x, alpha: x + torch.sin(alpha[:, None] * x) ** 2 / alpha[:, None], (2, 3, 2), (3,))


def norms() -> None:
    for name, shape in (("batch_norm_2", (5, 3)), ("batch_norm_4", (2, 3, 2, 2))):
        layer(name, lambda x, gamma, beta: f.batch_norm(x, None, None, gamma, beta, training=True), shape, (3,), (3,))
    mean, var = pattern((3,), 5), torch.tensor([0.5, 1, 2], dtype=torch.float64)
    layer("batch_norm_inference", lambda x, gamma, beta: f.batch_norm(x, mean, var, gamma, beta), (5, 3), (3,), (3,))
    layer("layer_norm", lambda x, gamma, beta: f.layer_norm(x, (2, 3), gamma, beta), (3, 2, 3), (2, 3), (2, 3))
    layer("rms_norm", lambda x, gamma: f.rms_norm(x, (5,), gamma), (3, 5), (5,))
    layer("group_norm", lambda x, gamma, beta: f.group_norm(x, 2, gamma, beta), (2, 4, 2, 3), (4,), (4,))
    running = torch.nn.BatchNorm1d(3, dtype=torch.float64)
    for salt in (1, 2):
        running(pattern((5, 3), salt))
    arrays["running_statistics"] = running.eval()(pattern((5, 3), 3))


def losses() -> None:
    target = torch.tensor([0, 1, 0.25, 1, 0], dtype=torch.float64)
    layer("cross_entropy", lambda x: f.cross_entropy(x, torch.tensor([2, 0, -100, 3])), (4, 4))
    layer("binary_cross_entropy", lambda x: f.binary_cross_entropy(0.5 + x / 5, target), (5,))
    layer("with_logits", lambda x: f.binary_cross_entropy_with_logits(x, target), (5,))
    layer("mse_loss", lambda x: f.mse_loss(x, target), (5,))


def weighted() -> None:
    layer("dense", f.linear, (2, 2, 3), (4, 3), (4,))
    layer("embedding", lambda w: f.embedding(torch.tensor([[3, 0, 3], [1, 3, 0]]), w), (5, 2))
    layer("conv2d", lambda x, w, b: f.conv2d(x, w, b, (2, 1), (1, 2), (1, 2), 2), (2, 4, 3, 2), (4, 2, 2, 3), (4,))
    layer("conv1d", lambda x, w, b: f.conv1d(x, w, b, 2, 1, 2, 2), (2, 4, 7), (6, 2, 3), (6,))
    spread = ((2, 1), (1, 0), (1, 1), 2, (1, 2))
    layer("conv_transpose2d", lambda x, w, b: f.conv_transpose2d(x, w, b, *spread), (2, 4, 3, 2), (4, 1, 3, 2), (2,))
    layer("max_pool2d", lambda x: f.max_pool2d(x, (3, 2), (2, 1), (1, 1)), (1, 2, 4, 3))
    layer("avg_pool2d", lambda x: f.avg_pool2d(x, (3, 2), (2, 1), (1, 1)), (1, 2, 4, 3))
    layer("avg_inside", lambda x: f.avg_pool2d(x, (3, 2), (2, 1), (1, 1), count_include_pad=False), (1, 2, 4, 3))


def attention() -> None:
    attend, shapes = f.scaled_dot_product_attention, ((2, 4, 3, 2), (2, 2, 5, 2), (2, 2, 5, 3))
    layer("attention", lambda q, k, v: attend(q, k, v, pattern((3, 5), 4), scale=0.3, enable_gqa=True), *shapes)
    last_sees_last = torch.ones(3, 5, dtype=torch.bool).tril(2)
    layer("causal_attention", lambda q, k, v: attend(q, k, v, last_sees_last, enable_gqa=True), *shapes)
    cos, sin = pattern((3, 4), 5), pattern((3, 4), 6)
    layer("rope", lambda x: x * cos + torch.cat([-x[..., 2:], x[..., :2]], -1) * sin, (2, 3, 4))


def loss_settings() -> None:
    labels, weights = torch.tensor([[2, 0], [1, 7], [3, 3]]), torch.tensor([0.5, 2, 0, 1], dtype=torch.float64)
    layer("smoothed", lambda x: f.cross_entropy(x, labels, ignore_index=7, label_smoothing=0.1), (3, 4, 2))
    layer("class_weights", lambda x: f.cross_entropy(x, labels, weights, ignore_index=7, label_smoothing=0.2), (3, 4, 2))
    layer("soft_labels", lambda x, t: f.cross_entropy(x, t.softmax(1), weights, label_smoothing=0.2), (3, 4), (3, 4))


def resizing() -> None:
    layer("adaptive_pool", lambda x: f.adaptive_avg_pool2d(x, (3, 4)), (1, 2, 5, 3))
    for mode in ("nearest", "bilinear"):
        layer(mode, lambda x, mode=mode: f.interpolate(x, (7, 2), mode=mode), (1, 2, 3, 5))


def recurrent() -> None:
    def run(cell: torch.nn.RNNBase, x: Tensor, first: object, *weights: Tensor) -> Tensor:
        outputs, last = torch.func.functional_call(cell.double(), dict(zip(cell.state_dict(), weights)), (x, first))
        return torch.cat([outputs, *(last if isinstance(last, tuple) else [last])])

    lstm, gru, x, h = torch.nn.LSTM(3, 2), torch.nn.GRU(3, 2), (4, 2, 3), (2, 2)
    layer("lstm", lambda x, h, c, *w: run(lstm, x, (h[None], c[None]), *w), x, h, h, (8, 3), (8, 2), (8,), (8,))
    layer("gru", lambda x, h, *w: run(gru, x, h[None], *w), x, h, (6, 3), (6, 2), (6,), (6,))


def solvers() -> None:
    eye = torch.eye(3, dtype=torch.float64)
    layer("cholesky", lambda a: torch.linalg.cholesky(a + 8 * eye), (2, 3, 3))
    layer("eigenvalues", lambda a: torch.linalg.eigh(a).eigenvalues, (2, 3, 3))
    layer("eigenvectors", lambda a: torch.linalg.eigh(a).eigenvectors ** 2, (2, 3, 3))


def kinks() -> None:
    """The inputs are whole numbers, so most of them lie on a kink or tie with another."""

    def rounded(name: str, forward: Callable[..., Tensor], *shapes: Shape) -> None:
        layer(name, lambda *xs: forward(*(x - x.detach() + x.detach().round() for x in xs)), *shapes)

    rounded("kinks", lambda x: f.relu(x) + 2 * x.abs() + 4 * f.leaky_relu(x, 0.3) + 8 * f.softplus(x), (20,))
    rounded("ties", lambda a, b: torch.maximum(a, b) + 3 * torch.minimum(a, b) + a.clamp(-1, 1), (30,), (30,))
    rounded("clip_bounds", torch.clamp, (60,), (60,), (60,))
    rounded("tied_extremes", lambda x: x.amax(1) + 3 * x.amin(1) + x.max(), (4, 7))
    rounded("zero_factors", lambda x: x.prod(1, keepdim=True) + x.cumprod(1), (12, 4))
    rounded("zero_norms", lambda x: x.norm(dim=1) + x.std(1), (40, 2))
    rounded("zero_powers", lambda a, b: a.abs() ** b.abs(), (40,), (40,))
    rounded("tied_windows", lambda x: f.max_pool2d(x, 2), (1, 1, 6, 6))
    rounded("zero_logits", lambda x, t: f.binary_cross_entropy_with_logits(x, (t + 2) / 4), (20,), (20,))
    rounded("sure_guesses", lambda p: f.binary_cross_entropy((p + 2) / 4, torch.full_like(p, 0.25)), (20,))


def optimizers() -> None:
    optimizer("adamw", lambda p: torch.optim.AdamW(p, lr=0.1, betas=(0.8, 0.9), eps=0.01))
    optimizer("sgd", torch.optim.SGD)
    optimizer("momentum", lambda p: torch.optim.SGD(p, lr=0.1, momentum=0.9, weight_decay=0.01))
    optimizer("nesterov", lambda p: torch.optim.SGD(p, lr=0.1, momentum=0.9, nesterov=True))
    optimizer("adam", torch.optim.Adam)
    optimizer("tuned_adam", lambda p: torch.optim.Adam(p, lr=0.1, betas=(0.8, 0.9), eps=0.01, weight_decay=0.05))


def main() -> None:
    for group in (activations, norms, losses, weighted, attention, kinks, optimizers):
        group()
    for group in (loss_settings, resizing, recurrent, solvers):
        group()
    lines = [
        "// PyTorch's answers, written by make_fixtures.py. NAME.i is the gradient of input i.",
        "// clang-format off",
        '#include "nn/arrays.hpp"',
        "",
        "const char* const nn_test::fixture_lines[] = {",
    ]
    for name, values in arrays.items():
        numbers = [values.dim(), *values.shape, *(f"{value:.12g}" for value in values.flatten().tolist())]
        words = " ".join(map(str, [name, *numbers]))
        lines += [f'  "{line}",' for line in textwrap.wrap(words, 114, break_on_hyphens=False)]
    Path(__file__).with_name("fixtures.cpp").write_text("\n".join([*lines, "  nullptr};", ""]))


if __name__ == "__main__":
    main()
