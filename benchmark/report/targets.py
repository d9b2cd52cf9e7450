"""The project's speed targets, and whether a run meets them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .results import Row, Run, geometric_mean

SHORT_SUM = "core/weighted_sum/4096"
MEMORY_BOUND = (
    "core/weighted_sum/33554432",
    "core/column_mean/8192x4096",
    "core/channel_mean/64x64x56x56",
    "core/channel_mean/256x512x7x7",
)
CALL_ALLOWANCE = 0.1e-6

Figure = Callable[[Row], float | None]


@dataclass(frozen=True)
class Verdict:
    target: str
    measured: str
    result: str  # "pass", "MISS", "partial" if all that ran passed but some rows did not run, or "none" to judge


def excess(row: Row, peer: str) -> float:
    """How much longer than a peer the library takes, in seconds."""
    if peer not in row.timings or "library" not in row.timings:
        return float("inf")
    return row.timings["library"].seconds - row.timings[peer].seconds


class Judge:
    def __init__(self, run: Run) -> None:
        self.run = run

    def names(self, *prefixes: str) -> list[str]:
        return [name for name in self.run.context["all_rows"] if name.startswith(prefixes)]

    def figures(self, names: list[str], figure: Figure) -> list[tuple[float, Row]]:
        rows = [self.run.rows[name] for name in names if name in self.run.rows]
        return [(value, row) for row in rows if (value := figure(row)) is not None]

    def mean(self, target: str, names: list[str], figure: Figure, least: float) -> Iterator[Verdict]:
        if found := self.figures(names, figure):
            value = geometric_mean([value for value, _ in found])
            result = "partial" if len(found) < len(names) else "pass" if value >= least else "MISS"
            yield Verdict(target, f"{value:.2f}×", result)

    def each(
        self,
        target: str,
        names: list[str],
        figure: Figure,
        *,
        least: float | None = None,
        most: float | None = None,
        style: str = "{:.2f}×",
        excused: Callable[[Row], bool] = lambda _: False,
    ) -> Iterator[Verdict]:
        found = sorted(self.figures(names, figure), key=lambda pair: pair[0], reverse=least is None)
        if not found:
            return
        outside = [pair for pair in found if (least and pair[0] < least) or (most and pair[0] > most)]
        missed = [pair for pair in outside if not excused(pair[1])]
        value, row = (missed or found)[0]
        more = f", and {len(missed) - 1} more" if len(missed) > 1 else ""
        result = "MISS" if missed else "partial" if len(found) < len(names) else "pass"
        yield Verdict(target, f"{style.format(value)} ({row.label}){more}", result)

    def beside(
        self, peer: str, target: str, names: list[str], least: float, excused: Callable[[Row], bool] = lambda _: False
    ) -> Iterator[Verdict]:
        """As `each` for the speed over one peer's, without the rows in which a mark stands in place of its time."""
        rows = [self.run.rows[name] for name in names if name in self.run.rows]
        marked = [row.name for row in rows if row.marks_of(peer) and peer not in row.timings]
        note = f"{len(marked)} marked row{'s' if len(marked) > 1 else ''} left out"
        rest = [name for name in names if name not in marked]
        if marked and not rest:
            yield Verdict(target, note, "none")
        for found in self.each(target, rest, over(peer), least=least, excused=excused):
            yield replace(found, measured=f"{found.measured}; {note}") if marked else found


def over(other: str) -> Figure:
    return lambda row: row.speedup(other)


def memory_share(row: Row) -> float | None:
    timing = row.timings.get("library")
    return timing.extra_bytes / row.traffic if timing and timing.extra_bytes >= 0 else None


def verdicts(run: Run) -> Iterator[Verdict]:
    """One verdict for each target that the run has figures for."""
    judge = Judge(run)
    core, tenfold = judge.names("core/"), judge.names("tenfold/")
    yield from judge.mean("Core rows: 4× the naive loops as a geometric mean", core, over("naive"), 4)
    yield from judge.each("Core rows: none slower than its naive loop", core, over("naive"), least=1)
    yield from judge.mean("Core rows: 1.8× each row's fastest C++ peer as a geometric mean", core, over("peer"), 1.8)
    yield from judge.each(
        "Core rows: none under 0.95× its fastest C++ peer (the short sum: or within 0.1 µs of Eigen)",
        core,
        over("peer"),
        least=0.95,
        excused=lambda row: row.name == SHORT_SUM and excess(row, "eigen") <= CALL_ALLOWANCE,
    )
    yield from judge.mean("Core rows: 1.3× each row's fastest peer that fuses", core, over("fusing"), 1.3)
    yield from judge.each(
        "Core rows: none under 0.85× that peer, but the short sum",
        [name for name in core if name != SHORT_SUM],
        over("fusing"),
        least=0.85,
    )
    yield from judge.each(
        "The long sum and the three large means of wide data: 85% of read bandwidth",
        list(MEMORY_BOUND),
        Row.read_share,
        least=0.85,
        style="{:.0%}",
    )
    yield from judge.each(
        "Variants, formulas, one-thread and tenfold rows: none slower than its naive loop",
        judge.names("variants/", "formulas/", "one_thread/", "tenfold/"),
        over("naive"),
        least=1,
    )
    yield from judge.each(
        "Ten times the size: at most 20× the time, as the data leaves the cache", tenfold, run.cost_beside_core, most=20
    )
    yield from judge.each(
        "Ten times the size: extra memory under 5% of the operands", tenfold, memory_share, most=0.05, style="{:.1%}"
    )
    yield from judge.beside("onednn", "Scaled sum, f32: 1.2× oneDNN", judge.names("scaled_sum/scaled_sum_f32"), 1.2)
    yield from judge.beside(
        "onednn",
        "Scaled sum, bf16 and s8: no slower than oneDNN",
        judge.names("scaled_sum/scaled_sum_bf16", "scaled_sum/scaled_sum_s8"),
        least=1,
    )
    yield from judge.beside(
        "openblas",
        "asum: within 5% or 0.1 µs of OpenBLAS at every size",
        judge.names("asum/"),
        least=1 / 1.05,
        excused=lambda row: excess(row, "openblas") <= CALL_ALLOWANCE,
    )
    yield from judge.each(
        "Image statistics: 80% of read bandwidth", judge.names("image/"), Row.read_share, least=0.8, style="{:.0%}"
    )
    yield from judge.beside("onednn", "Backward passes: no slower than oneDNN", judge.names("backward/"), least=1)
    seconds = run.context.get("compile_seconds", {})
    if {"library", "eigen"} <= seconds.keys():
        yield Verdict(
            "A file with one softmax compiles no slower than in Eigen",
            "{library:.1f} s against {eigen:.1f} s".format(**seconds),
            "pass" if seconds["library"] <= seconds["eigen"] else "MISS",
        )
    if {"encoder", "eigen"} <= seconds.keys():
        yield Verdict(
            "A file with a whole BERT encoder compiles in 1.25× the time of Eigen's softmax",
            "{encoder:.1f} s against {eigen:.1f} s".format(**seconds),
            "pass" if seconds["encoder"] <= 1.25 * seconds["eigen"] else "MISS",
        )
