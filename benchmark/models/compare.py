"""Times the model samples and bare products beside PyTorch and ONNX Runtime, which take turns with them."""

import argparse
import tempfile
import warnings
from pathlib import Path

import onnxruntime
import torch
import transformers

from models.contenders import ORT, TORCH, Rows
from turns import OURS, Timing, machine, race, thread_count, update

GROUPS = ["minilm", "resnet", "smollm", "products"]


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

    torch.set_num_threads(thread_count())
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as work:
        rows = Rows(args.program, Path(work), thread_count())
        timings = race((row for group in args.only or GROUPS for row in getattr(rows, group)()), args.rounds)

    setting = f"{machine()}; {TORCH} {torch.__version__}, eager; {ORT} {onnxruntime.__version__}."
    report = f"{setting}\nMilliseconds, and in brackets that time over ours.\n\n{table(timings)}"
    print(report)
    if args.update_docs:
        update("docs/performance.md", "models", report)
        update("README.md", "models", f"{headline(timings)}\n\n{setting}")


if __name__ == "__main__":
    main()
