"""A run as Markdown, padded so that it also reads well in a terminal."""

from collections.abc import Callable

from .headline import headline
from .results import FUSING_PEERS, PEERS, Row, Run, geometric_mean
from .targets import verdicts

GROUPS = {
    "core": "Core rows",
    "variants": "Variants: other shapes, layouts and types",
    "formulas": "Further formulas",
    "one_thread": "One thread",
    "tenfold": "Ten times the size",
    "scaled_sum": "Scaled sum",
    "tiny": "Calls on tiny tensors",
    "asum": "asum",
    "image": "Image statistics",
    "backward": "Backward passes",
}
MARKS = {
    "wrong": "a wrong answer",
    "failed": "no answer",
    "ref": "reference code",
    "scalar": "no SIMD in the generated code",
}


def markdown(header: list[str], lines: list[list[str]], text_columns: int = 1) -> str:
    """Leaves out columns that are empty throughout, and aligns all but the first `text_columns` to the right."""
    columns = []
    for position, cells in enumerate(zip(header, *lines)):
        if any(cells[1:]):
            width = max(3, *map(len, cells))
            is_text = position < text_columns
            padded = [cell.ljust(width) if is_text else cell.rjust(width) for cell in cells]
            columns.append([padded[0], "-" * (width - 1) + ("-" if is_text else ":"), *padded[1:]])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns))


def shown(style: str, value: float | None, unit: float = 1) -> str:
    return "" if value is None else style.format(value / unit)


def microseconds(row: Row, implementation: str) -> str:
    marks = row.marks_of(implementation)
    if implementation not in row.timings:
        return marks[0].kind if marks else ""
    value = row.timings[implementation].seconds * 1e6
    return f"{value:,.{3 if value < 1 else 2 if value < 10 else 1 if value < 100 else 0}f}" + (" †" if marks else "")


def mark_notes(rows: list[Row]) -> list[str]:
    """A line for each peer's cell that is marked, unless "ref" says it all."""
    notes = []
    for row in rows:
        for name, title in PEERS.items():
            marks = row.marks_of(name)
            for kind in dict.fromkeys(mark.kind for mark in marks if mark.kind != "ref" or name in row.timings):
                alike = [mark for mark in marks if mark.kind == kind]
                threads = " and ".join(map(str, sorted({mark.threads for mark in alike})))
                detail = f" ({alike[0].detail})" if alike[0].detail else ""
                notes.append(f"- {row.label}, {title} on {threads} thread(s): {MARKS[kind]}{detail}")
    return notes


def left_out_notes(run: Run) -> list[str]:
    """Merged runs share one context, so a peer that one of them left out may still have results."""
    return [
        f"{PEERS[name]} was left out: {reason}."
        for name, reason in run.context.get("left_out", {}).items()
        if not any(name in row.timings for row in run.rows.values())
    ]


def extra_memory(row: Row) -> str:
    timing = row.timings.get("library")
    return f"{timing.extra_bytes / 2**20:.1f}" if timing and timing.extra_bytes >= 0 else ""


def group_table(run: Run, group: str) -> str:
    def time_of(implementation: str) -> Callable[[Row], str]:
        return lambda row: microseconds(row, implementation)

    def ratio_to(other: str) -> Callable[[Row], str]:
        return lambda row: shown("{:.2f}", row.speedup(other))

    rows = run.group(group)
    rivals = {"× naive": "naive", "× C++": "peer"}
    if any(row.fastest(FUSING_PEERS) for row in rows):
        rivals["× fusing"] = "fusing"
    columns: dict[str, Callable[[Row], str]] = {
        "Row": lambda row: row.label,
        "naive": time_of("naive"),
        **{title: time_of(name) for name, title in PEERS.items()},
        "etl_like": time_of("library"),
        **{title: ratio_to(other) for title, other in rivals.items()},
        "GB/s": lambda row: shown("{:.1f}", row.bandwidth(), 1e9),
        "of read": lambda row: shown("{:.0%}", row.read_share()),
        "+MiB": extra_memory,
    }
    if group in ("one_thread", "tenfold"):
        columns["÷ core row"] = lambda row: shown("{:.2f}", run.cost_beside_core(row))
    lines = [[cell(row) for cell in columns.values()] for row in rows]
    means = {
        title: f"{geometric_mean(ratios):.2f}"
        for title, other in rivals.items()
        if len(ratios := [ratio for row in rows if (ratio := row.speedup(other))]) > 1
    }
    if means:
        lines.append(["geometric mean", *(means.get(title, "") for title in list(columns)[1:])])
    return markdown(list(columns), lines)


def setting(run: Run) -> str:
    context = run.context
    titles = {**PEERS, "tbb": "oneTBB"}
    versions = ", ".join(f"{titles.get(name, name)} {number}" for name, number in context["versions"].items())
    reads = run.read_bandwidths() or [0]
    limits = f"read {min(reads) / 1e9:.1f} to {max(reads) / 1e9:.1f} GB/s over the run"
    limits += shown(", copy {:.1f} GB/s", run.copy_bandwidth(), 1e9)
    return (
        f"{context['processor']}, {context['threads']} threads; `{context['compiler']}`.\n{versions}.\n"
        f"Memory: {limits}. Times are in µs."
    )


def report(run: Run) -> str:
    parts = [headline(run), "\n".join([setting(run), *left_out_notes(run)])]
    for group, title in GROUPS.items():
        if run.group(group):
            parts += [f"### {title}", group_table(run, group), "\n".join(mark_notes(run.group(group)))]
    if lines := [[verdict.result, verdict.target, verdict.measured] for verdict in verdicts(run)]:
        parts += ["### Targets", markdown(["Result", "Target", "Measured (worst row)"], lines, text_columns=3)]
    if run.errors:
        parts += ["### Wrong answers", "\n".join(f"- {error}" for error in run.errors)]
    return "\n\n".join(filter(None, parts)) + "\n"
