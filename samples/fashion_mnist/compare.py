"""Trains the sample's networks with the sample and with PyTorch, on the same cores, and compares them."""

import argparse
import gzip
import math
import os
import re
import subprocess
import tempfile
import time
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

BATCH = 128
Data = tuple[Tensor, Tensor]


def named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def block(inputs: int, outputs: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, padding=1)
    return named(conv=conv, norm=nn.BatchNorm2d(outputs), relu=nn.ReLU(), pool=nn.MaxPool2d(2))


def build(model: str) -> nn.Sequential:
    if model == "mlp":
        hidden, output = nn.Linear(784, 256), nn.Linear(256, 10)
        return named(flat=nn.Flatten(), hidden=hidden, norm=nn.BatchNorm1d(256), relu=nn.ReLU(), output=output)
    return named(first=block(1, 16), second=block(16, 32), flat=nn.Flatten(), output=nn.Linear(32 * 7 * 7, 10))


def read(folder: Path, part: str) -> Data:
    def body(name: str, header: int) -> Tensor:
        data = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(data[header:]), dtype=torch.uint8)

    return body("images-idx3", 16).reshape(-1, 1, 28, 28) / 255, body("labels-idx1", 8).long()


def train(network: nn.Module, data: Data, epochs: int) -> list[float]:
    """Returns each epoch's seconds."""
    images, labels = data
    optimizer = torch.optim.Adam(network.parameters())
    steps = epochs * math.ceil(len(labels) / BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, 4 * (1 - step / steps)))
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        for chosen in torch.randperm(len(labels)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[chosen]), labels[chosen]).backward()
            optimizer.step()
            schedule.step()
        seconds.append(time.perf_counter() - start)
    return seconds


@torch.no_grad()
def accuracy(network: nn.Module, data: Data) -> float:
    images, labels = data
    guesses = torch.cat([network.eval()(part).argmax(1) for part in images.split(BATCH)])
    return 100 * (guesses == labels).double().mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built fashion_mnist")
    parser.add_argument("--model", choices=["mlp", "cnn"], default="mlp")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("--epochs must be 1 or more")

    # TBB takes every core that the process may use, so `taskset` limits both sides alike.
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder) / "weights.safetensors"
        options = ["--model", args.model, "--epochs", str(args.epochs), "--data", args.data, "--save", weights]
        output = subprocess.check_output([args.program.resolve(), *options], text=True)
        reloaded = build(args.model)
        reloaded.load_state_dict(load_file(weights))
    ours = min(float(seconds) for seconds in re.findall(r"([\d.]+) s$", output, re.MULTILINE))

    network, test = build(args.model), read(args.data, "t10k")
    theirs = min(train(network, read(args.data, "train"), args.epochs))
    print(f"{args.model} on {torch.get_num_threads()} threads: the fastest epoch, and test accuracy")
    print(f"etl_like: {ours:.2f} s, {output.split()[-1]}% ({accuracy(reloaded, test):.2f}% reloaded in PyTorch)")
    print(f"PyTorch {torch.__version__}: {theirs:.2f} s, {accuracy(network, test):.2f}%")
    print(f"etl_like is {theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
