"""Times formulas beside the serial and TBB loops that a user would write for them."""

import argparse
import subprocess
import sys
from pathlib import Path

from loops.heat_map import heat_map
from loops.results import FEWEST_ELEMENTS, LEAST_MEAN, LEAST_SPEED, Result, geometric_mean, parse
from turns import ROOT, machine, update


def table(title: str, rows: list[Result]) -> list[str]:
    lines = [f"| {title} | etl_like | Serial | TBB | Speed |", "|---|--:|--:|--:|--:|"]
    for row in rows:
        times = " | ".join(f"{t * 1e6:,.{0 if t >= 1e-4 else 1}f}" for t in (row.ours, row.serial, row.threaded))
        lines.append(f"| {row.label} | {times} | {row.speed:.2f} |")
    return [*lines, f"| geometric mean | | | | {geometric_mean(rows):.2f} |", ""]


def verdicts(results: list[Result]) -> list[str]:
    def word(is_met: bool) -> str:
        return "met" if is_met else "**missed**"

    lines = []
    if programs := [row for row in results if not row.panel]:
        mean = geometric_mean(programs)
        lines.append(
            f"- Over the {len(programs)} programs the geometric mean is **{mean:.2f}**. "
            f"Target, {LEAST_MEAN}: {word(mean >= LEAST_MEAN)}."
        )
    if large := sorted((row for row in results if row.elements >= FEWEST_ELEMENTS), key=lambda row: row.speed):
        slow = [row for row in large if row.speed < LEAST_SPEED]
        lines.append(
            f"- Of the {len(large)} programs and cells with {FEWEST_ELEMENTS:,} elements or more, {len(slow)} are "
            f"under {LEAST_SPEED}. Target, none: {word(not slow)}. The slowest:"
        )
        lines += [f"  - {row.label}: {row.speed:.2f}" for row in slow or large[:1]]
    return [*lines, ""]


def report(results: list[Result], groups: list[str]) -> str:
    lines = [f"{machine()}. Times are in µs, and speed is the better loop's time over ours.", "", *verdicts(results)]
    for group in groups:
        lines += table(group[0].upper() + group[1:], [row for row in results if row.group == group])
    return "\n".join(lines).rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-loops", description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="REGEX", help="run just the rows with such names or groups")
    parser.add_argument("--rounds", type=int, default=9, help="turns for each contender")
    parser.add_argument("--update-docs", action="store_true", help="write the figures and the heat map into the manual")
    args = parser.parse_args()
    if args.rounds < 1 or (args.only and args.update_docs):
        parser.error("--rounds must be 1 or more, and --update-docs needs every row")

    run = subprocess.run([args.program, args.only, str(args.rounds)], stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode:
        sys.exit(run.returncode)
    results = [parse(line) for line in run.stdout.splitlines()]
    if not results:
        sys.exit(f"no row matches {args.only!r}")
    print(report(results, list(dict.fromkeys(row.group for row in results))))
    if args.update_docs:
        groups = list(dict.fromkeys(row.group for row in results if not row.panel))
        update("docs/performance.md", "loops", report(results, groups))
        (ROOT / "docs/sweep.svg").write_text(heat_map([row for row in results if row.panel]), encoding="utf-8")


if __name__ == "__main__":
    main()
