"""A run as Markdown, padded so that it also reads well in a terminal."""

from collections.abc import Callable

from .results import PEERS, Row, Run, geometric_mean
from .targets import verdicts

GROUPS = {
    "core": "Core rows",
    "variants": "Variants: other shapes, layouts and types",
    "formulas": "Further formulas",
    "one_thread": "One thread",
    "tenfold": "Ten times the size",
    "scaled_sum": "Scaled sum",
    "asum": "asum",
    "image": "Image statistics",
    "backward": "Backward passes",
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
    if implementation not in row.timings:
        return ""
    value = row.timings[implementation].seconds * 1e6
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def extra_memory(row: Row) -> str:
    timing = row.timings.get("library")
    return f"{timing.extra_bytes / 2**20:.1f}" if timing and timing.extra_bytes >= 0 else ""


def group_table(run: Run, group: str) -> str:
    def time_of(implementation: str) -> Callable[[Row], str]:
        return lambda row: microseconds(row, implementation)

    columns: dict[str, Callable[[Row], str]] = {
        "Row": lambda row: row.label,
        "naive": time_of("naive"),
        **{title: time_of(name) for name, title in PEERS.items()},
        "etl_like": time_of("library"),
        "× naive": lambda row: shown("{:.2f}", row.speedup("naive")),
        "× peer": lambda row: shown("{:.2f}", row.speedup("peer")),
        "GB/s": lambda row: shown("{:.1f}", row.bandwidth(), 1e9),
        "of read": lambda row: shown("{:.0%}", row.read_share()),
        "+MiB": extra_memory,
    }
    if group in ("one_thread", "tenfold"):
        columns["÷ core row"] = lambda row: shown("{:.2f}", run.cost_beside_core(row))
    rows = run.group(group)
    lines = [[cell(row) for cell in columns.values()] for row in rows]
    means = {
        f"× {other}": f"{geometric_mean(ratios):.2f}"
        for other in ("naive", "peer")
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
    parts = [setting(run)]
    for group, title in GROUPS.items():
        if run.group(group):
            parts += [f"### {title}", group_table(run, group)]
    if lines := [[verdict.result, verdict.target, verdict.measured] for verdict in verdicts(run)]:
        parts += ["### Targets", markdown(["Result", "Target", "Measured (worst row)"], lines, text_columns=3)]
    if run.errors:
        parts += ["### Wrong answers", "\n".join(f"- {error}" for error in run.errors)]
    return "\n\n".join(parts) + "\n"
