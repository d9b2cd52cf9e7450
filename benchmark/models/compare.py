"""Times the model samples and bare products beside PyTorch and ONNX Runtime, which take turns with them."""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers

from models.contenders import ORT, OURS, TORCH, Row, Rows

ROOT = Path(__file__).resolve().parents[2]
GROUPS = ["minilm", "resnet", "smollm", "products"]
TURN_SECONDS = 0.25
# Idle threads spin for a while before they sleep, and would slow whoever comes next.
PAUSE_SECONDS = 0.1


@dataclass
class Timing:
    name: str
    seconds: dict[str, float]
    # Each contender's time over ours, as the median of the rounds.
    ratios: dict[str, float]
    targets: dict[str, float]

    def against(self, name: str) -> str:
        return f"{self.seconds[name] * 1e3:.3g} ({self.ratios[name]:.2f}×)" if name in self.seconds else ""

    def verdict(self) -> str:
        marks = [
            f"{least}× {name}: " + ("met" if self.ratios[name] >= least else "**missed**")
            for name, least in self.targets.items()
        ]
        return "; ".join(marks)


def check(row: Row) -> None:
    results = {name: result for name, contender in row.contenders.items() if (result := contender.result()) is not None}
    for name, result in results.items():
        error = np.abs(result - results[TORCH]).max() / np.abs(results[TORCH]).max()
        if not error <= row.tolerance:
            sys.exit(f"{row.name}: {name} differs from {TORCH} by {error:.2g} of the largest value")


def measure(row: Row, rounds: int) -> Timing:
    turns: dict[str, list[float]] = {name: [] for name in row.contenders}
    for _ in range(rounds):
        for name, contender in row.contenders.items():
            time.sleep(PAUSE_SECONDS)
            contender.seconds()
            runs = [contender.seconds()]
            while sum(runs) < TURN_SECONDS:
                runs.append(contender.seconds())
            turns[name].append(statistics.median(runs))
    ratios = {
        name: statistics.median(t / own for t, own in zip(times, turns[OURS], strict=True))
        for name, times in turns.items()
    }
    return Timing(row.name, {name: statistics.median(times) for name, times in turns.items()}, ratios, row.targets)


def table(timings: list[Timing]) -> str:
    lines = [f"| Row | {OURS} | {TORCH} | {ORT} | Other | Target |", "|---|--:|--:|--:|---|---|"]
    for t in timings:
        others = [f"{name}: {t.against(name)}" for name in t.seconds if name not in (OURS, TORCH, ORT)]
        lines.append(
            f"| {t.name} | {t.seconds[OURS] * 1e3:.3g} | {t.against(TORCH)} | {t.against(ORT)} | {''.join(others)} | {t.verdict()} |"
        )
    return "\n".join(lines)


def headline(timings: list[Timing]) -> str:
    lines = [f"| Model | Time | Against {TORCH} | Against {ORT} |", "|---|--:|--:|--:|"]
    for t in timings:
        if "matmul" not in t.name:
            speeds = [f"**{t.ratios[name]:.2f}×**" if name in t.ratios else "" for name in (TORCH, ORT)]
            lines.append(f"| {t.name} | {t.seconds[OURS] * 1e3:.3g} ms | {' | '.join(speeds)} |")
    return "\n".join(lines)


def update(page: Path, text: str) -> None:
    marked = re.compile(r"(?<=<!-- models:begin -->\n).*(?=<!-- models:end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda _: text + "\n", page.read_text(encoding="utf-8")), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-models", description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--python", help="an interpreter that has the peers; otherwise pip installs them in the build folder"
    )
    parser.add_argument("--only", choices=GROUPS, action="append", help="run just these rows")
    parser.add_argument("--rounds", type=int, default=9, help="turns for each contender")
    parser.add_argument("--update-docs", action="store_true", help="write the figures into the README and the manual")
    args = parser.parse_args()
    if args.rounds < 1 or (args.only and args.update_docs):
        parser.error("--rounds must be 1 or more, and --update-docs needs every row")

    # TBB takes every core that the process may use, so `taskset` limits all sides alike.
    threads = len(os.sched_getaffinity(0))
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.simplefilter("ignore")
    timings = []
    with tempfile.TemporaryDirectory() as work:
        rows = Rows(args.program, Path(work), threads)
        for group in args.only or GROUPS:
            for row in getattr(rows, group)():
                print(row.name, file=sys.stderr)
                check(row)
                timings.append(measure(row, args.rounds))
                for contender in row.contenders.values():
                    contender.close()

    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    setting = f"{names[0] if names else os.uname().machine}, {threads} threads; {TORCH} {torch.__version__}, eager; {ORT} {onnxruntime.__version__}."
    report = f"{setting}\nMilliseconds, and in brackets that time over ours.\n\n{table(timings)}"
    print(report)
    if args.update_docs:
        update(ROOT / "docs/performance.md", report)
        update(ROOT / "README.md", f"{headline(timings)}\n\n{setting}")


if __name__ == "__main__":
    main()
