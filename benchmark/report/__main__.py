"""Checks and times the library beside naive loops and its peers, and prints the table."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from .chart import chart
from .headline import headline
from .results import Record, Run
from .table import left_out_notes, mark_notes, report

DOCS = Path(__file__).resolve().parents[2] / "docs"
REGION = re.compile(r"(<!-- benchmark:begin -->\n).*?(<!-- benchmark:end -->)", re.DOTALL)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__, allow_abbrev=False)
    parser.add_argument("-r", "--rows", default="", metavar="REGEX", help="only rows that match, such as ^core/")
    parser.add_argument(
        "-i",
        "--implementations",
        default="",
        metavar="REGEX",
        help="of library, naive, eigen, xtensor, onednn, openblas, torch, jax",
    )
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--quick", action="store_true", help="half the rounds, and no timing of the compiler")
    parser.add_argument("--check", action="store_true", help="only check the answers")
    parser.add_argument("--compile-time", action="store_true", help="time the compiler even in a quick or filtered run")
    parser.add_argument("--update-docs", action="store_true", help="rewrite the docs' tables, chart and headline")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the results as lines of JSON")
    parser.add_argument(
        "--load",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="merge saved results; the best time counts",
    )
    parser.add_argument("--no-run", action="store_true", help="report only what --load gives")
    parser.add_argument("--peers", metavar="PREFIX", help="take the peers from PREFIX, such as a conda environment")
    parser.add_argument("--python", metavar="PATH", help="add torch.compile and jax.jit from this interpreter")
    parser.add_argument(
        "--build-dir", type=Path, metavar="DIR", help="run what is built in DIR; install and build nothing"
    )
    arguments = parser.parse_args()
    if arguments.no_run and not arguments.load:
        parser.error("--no-run needs --load")
    if not arguments.no_run and not arguments.build_dir:
        parser.error("--build-dir is needed")
    if arguments.python and not shutil.which(arguments.python):
        parser.error(f"--python: cannot run {arguments.python}")
    if arguments.update_docs and (arguments.rows or arguments.implementations or arguments.quick or arguments.check):
        parser.error("--update-docs needs a whole run")
    return arguments


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found.group(1) if found else platform.machine()


def compile_seconds(build: Path) -> dict[str, float]:
    """The best of two compilations of each file in compile_time/, taken in turns."""
    best: dict[str, float] = {}
    for line in 2 * (build / "benchmark/compile_time.txt").read_text().splitlines():
        name, *command = line.split(";")
        start = time.perf_counter()
        subprocess.run(
            [*command, "-std=c++20", "-O2", "-DNDEBUG", "-march=native", "-w", "-c", "-o", os.devnull], check=True
        )
        best[name] = min(best.get(name, float("inf")), time.perf_counter() - start)
    return best


def measure(program: Path, arguments: argparse.Namespace) -> list[Record]:
    names = subprocess.run([program, "--list"], check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    records: list[Record] = [{"all_rows": names, "processor": processor()}]
    command = [str(program), "--rows", arguments.rows, "--implementations", arguments.implementations]
    command += ["--check"] if arguments.check else ["--quick"] if arguments.quick else []
    command += ["--python", arguments.python] if arguments.python else []
    progress = sys.stderr.isatty()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            records.append(json.loads(line))
            if progress:
                print(f"\r\033[K{records[-1].get('row', '')}", end="", file=sys.stderr, flush=True)
    if progress:
        print("\r\033[K", end="", file=sys.stderr)
    if process.returncode not in (0, 1):  # 1 means a wrong answer of ours, which the records describe.
        last = records[-1].get("row")
        sys.exit(f"the benchmark stopped with status {process.returncode}" + (f" after {last}" if last else ""))
    whole = not (arguments.rows or arguments.implementations or arguments.quick or arguments.check)
    if whole or arguments.compile_time:
        records.append({"compile_seconds": compile_seconds(arguments.build_dir)})
    return records


def with_region(page: Path, body: str) -> str:
    updated, count = REGION.subn(lambda marks: marks[1] + body + marks[2], page.read_text(encoding="utf-8"))
    if count != 1:
        sys.exit(f"{page} needs one region from <!-- benchmark:begin --> to <!-- benchmark:end -->")
    return updated


def update_docs(run: Run, docs: Path = DOCS) -> None:
    if run.errors or not headline(run):
        sys.exit("the docs were not updated: that needs right answers, and times for the library and the naive loops")
    page, readme = docs / "performance.md", docs.parent / "README.md"
    texts = {
        page: with_region(page, f"![The core rows' speed beside the naive loops](performance.svg)\n\n{report(run)}"),
        readme: with_region(readme, headline(run) + "\n"),
        docs / "performance.svg": chart(run),
    }
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")


def main() -> int:
    arguments = parse_arguments()
    records = [json.loads(line) for path in arguments.load for line in path.read_text().splitlines()]
    if not arguments.no_run:
        program = arguments.build_dir / "benchmark/etl_like_benchmark"
        if arguments.list:
            return subprocess.run([program, "--list", "--rows", arguments.rows], check=False).returncode
        records += measure(program, arguments)
    if arguments.save:
        arguments.save.write_text("".join(json.dumps(record) + "\n" for record in records))
    run = Run(records)
    if arguments.check:
        notes = [*left_out_notes(run), *mark_notes(list(run.rows.values()))]
        print("\n".join(notes + (run.errors or [f"This project's answers are right in {len(run.rows)} rows."])))
    else:
        print(report(run), end="")
    if arguments.update_docs:
        update_docs(run)
    return 1 if run.errors else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, json.JSONDecodeError, subprocess.CalledProcessError) as error:
        sys.exit(f"scripts/benchmark: {error}")
