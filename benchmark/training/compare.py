"""Times derived backward passes beside hand-written ones, and training steps beside PyTorch's."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from training import block, lstm
from turns import OURS, ROOT, Peer, Row, Server, machine, race, thread_count, update

BY_HAND, EAGER, COMPILED = "By hand", "PyTorch", "torch.compile"
LAYERS = {"softmax": "8192×1024", "layer_norm": "8192×1024", "batch_norm": "64×64×56×56", "gelu": "8192×1024"}


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def backward_table(program: Path, work: Path, rounds: int) -> str:
    def row(layer: str) -> Row:
        ways = {OURS: "derived", BY_HAND: "by_hand"}
        sides = {name: Server(program, way, layer, result=work / "result.npy") for name, way in ways.items()}
        return Row(f"`{layer}` {LAYERS[layer]}", dict(sides), {})

    lines = ["| Backward pass | Derived, ms | By hand, ms | Ratio | At most 1.15 |", "|---|--:|--:|--:|---|"]
    for t in race(map(row, LAYERS), rounds):
        times, ratio = [f"{t.seconds[name] * 1e3:.3g}" for name in (OURS, BY_HAND)], 1 / t.ratios[BY_HAND]
        lines.append(f"| {t.name} | {' | '.join(times)} | {ratio:.2f} | {verdict(ratio <= 1.15)} |")
    return "\n".join(lines)


def peak_mib(ours: Server) -> tuple[float, float]:
    """Each in a process of its own, with the default allocator, and without the pages of programs and libraries."""
    for _ in range(10):
        ours.seconds()
    own = block.status_kib(ours.process.pid, "VmHWM") - block.status_kib(ours.process.pid, "RssFile")
    ours.close()
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    return own / 1024, int(subprocess.check_output([sys.executable, "-B", block.__file__], env=plain)) / 1024


def compile_seconds(work: Path, source: str, *more: str) -> float:
    flags = ["-std=c++20", "-O2", "-march=native", f"-I{ROOT}", f"-I{ROOT}/samples", "-c", "-o", str(work / "block.o")]
    start = time.perf_counter()
    subprocess.check_call([os.environ.get("CXX", "c++"), *flags, *more, str(ROOT / source)])
    return time.perf_counter() - start


def block_table(program: Path, work: Path, rounds: int) -> str:
    eager, arrays = block.trainer(compiled=False)
    flat: dict[str, Any] = {name: values.flatten().numpy() for name, values in arrays.items()}
    np.savez(work / "block", shape=block.SHAPE, **flat)
    command = (program, "block", work / "block.npz", block.HEADS)
    own_mib, their_mib = peak_mib(Server(*command))
    compiled, _ = block.trainer(compiled=True)
    ours = Server(*command, result=work / "result.npy")
    [t] = race([Row("block", {OURS: ours, EAGER: Peer(eager), COMPILED: Peer(compiled)}, {EAGER: 1.4})], rounds)
    seconds = min(compile_seconds(work, "benchmark/training/block.cpp") for _ in range(2))
    return "\n".join(
        [
            f"| The block's step | {OURS} | {EAGER}, eager | `{COMPILED}` | Target |",
            "|---|--:|--:|--:|---|",
            f"| Milliseconds | {t.seconds[OURS] * 1e3:.3g} | {t.against(EAGER)} | {t.against(COMPILED)} | {t.verdict()} |",
            f"| Peak memory, MiB | {own_mib:.0f} | {their_mib:.0f} | | No more: {verdict(own_mib <= their_mib)} |",
            f"| Compiling its file with `-O2`, s | {seconds:.1f} | | | 20 s: {verdict(seconds <= 20)} |",
        ]
    )


def lstm_table(program: Path, work: Path, rounds: int) -> str:
    lines = [f"| LSTM, both passes | {OURS}, ms | {EAGER}'s loop | `torch.nn.LSTM` |", "|---|--:|--:|--:|"]
    for length in (100, 400):
        loop, layer, arrays = lstm.passes(length)
        flat: dict[str, Any] = {name: values.flatten().numpy() for name, values in arrays.items()}
        np.savez(work / "lstm", shape=arrays["x"].shape, **flat)
        for way, label in (("lstm_loop", "a plain loop"), ("lstm_layer", "`lstm_layer`")):
            ours = Server(program, way, work / "lstm.npz", lstm.WIDTH, result=work / "result.npy")
            [t] = race(
                [Row(f"{length} steps, as {label}", {OURS: ours, "loop": Peer(loop), "layer": Peer(layer)}, {})], rounds
            )
            lines.append(f"| {t.name} | {t.seconds[OURS] * 1e3:.3g} | {t.against('loop')} | {t.against('layer')} |")
    return "\n".join(lines)


def compile_table(_: Path, work: Path, rounds: int) -> str:
    files = ("samples/models/finetune.cpp", "benchmark/compile_time/eigen.cpp")
    turns = [
        [compile_seconds(work, file, "-isystem/usr/include/eigen3") for file in files] for _ in range(min(rounds, 2))
    ]
    own, eigen = np.min(turns, axis=0)
    return "\n".join(
        [
            "| Compiling with `-O2` | Seconds | One softmax with Eigen's Tensor | Ratio |",
            "|---|--:|--:|--:|",
            f"| The fine-tuning sample | {own:.1f} | {eigen:.1f} | {own / eigen:.1f} |",
        ]
    )


def main() -> None:
    tables = {"backward": backward_table, "block": block_table, "lstm": lstm_table, "compile": compile_table}
    parser = argparse.ArgumentParser(prog="scripts/benchmark-training", description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=tables, action="append", help="run just these rows")
    parser.add_argument("--rounds", type=int, default=9, help="turns for each contender")
    parser.add_argument("--update-docs", action="store_true", help="write the figures into the manual")
    args = parser.parse_args()
    if args.rounds < 1 or (args.only and args.update_docs):
        parser.error("--rounds must be 1 or more, and --update-docs needs every row")

    torch.set_num_threads(thread_count())
    with tempfile.TemporaryDirectory() as work:
        parts = [tables[name](args.program, Path(work), args.rounds) for name in args.only or tables]
    report = "\n\n".join([f"{machine()}; {EAGER} {torch.__version__}.", *parts])
    print(report)
    if args.update_docs:
        update("docs/performance.md", "training", report)


if __name__ == "__main__":
    main()
