"""The core rows' geometric means in words, each with the peers behind it."""

import textwrap

from .results import CPP_PEERS, FUSING_PEERS, PEERS, PYTHON_PEERS, Row, Run, geometric_mean

WIDTH = 120


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def timed_peers(rows: list[Row], peers: dict[str, str]) -> list[str]:
    return [title for name, title in peers.items() if any(name in row.timings for row in rows)]


def headline(run: Run) -> str:
    """Empty unless every core row has a time for the library and for its naive loop."""
    rows = run.group("core")
    expected = [name for name in run.context["all_rows"] if name.startswith("core/")]
    if not rows or len(rows) < len(expected) or not all(row.speedup("naive") for row in rows):
        return ""

    def claim(over: str, rival: str) -> str:
        ratios = [ratio for row in rows if (ratio := row.speedup(over))]
        share = "" if len(ratios) == len(rows) else f", in {len(ratios)} of the rows"
        return f"- **{geometric_mean(ratios):.2f} times** as fast as {rival}{share}."

    threads = run.context["threads"]
    setting = f"{run.context['processor']}, {threads} thread{'s' if threads > 1 else ''}"
    lines = [
        f"As geometric means over the benchmark's {len(rows)} core rows ({setting}), etl_like is:",
        "",
        claim("naive", "naive loops, which have one thread"),
    ]
    cpp, fusing = timed_peers(rows, CPP_PEERS), timed_peers(rows, FUSING_PEERS)
    if cpp:
        lines.append(claim("peer", f"each row's fastest C++ peer, among {listed(cpp)}"))
    if fusing:
        lines.append(claim("fusing", f"each row's fastest peer that fuses, among {listed(fusing)}"))
    notes = [
        f"{PEERS[name]} ran scalar code in {count} of the rows."
        for name in PYTHON_PEERS
        if (count := sum(any(mark.kind == "scalar" for mark in row.marks_of(name)) for row in rows))
    ]
    if absent := [title for title in PYTHON_PEERS.values() if title not in fusing]:
        notes.append(f"This run left out {listed(absent)}.")
    if notes:
        lines += ["", " ".join(notes)]
    return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="  " * line.startswith("-")) for line in lines)
