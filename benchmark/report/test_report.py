"""The report's arithmetic on made-up times. Run in benchmark/: python3 -m unittest report.test_report"""

import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from .__main__ import update_docs
from .chart import chart
from .headline import headline
from .results import Record, Run
from .table import report
from .targets import SHORT_SUM, Verdict, verdicts

LONG_SUM = "core/weighted_sum/33554432"


def timed(row: str, implementation: str, microseconds: float, threads: int = 2) -> Record:
    figures = {"bytes": 9000, "read_bandwidth": 1e9, "extra_bytes": 0, "seconds": microseconds * 1e-6}
    return {"row": row, "implementation": implementation, "threads": threads, **figures}


def run_of(*records: Record) -> Run:
    context = {"all_rows": [SHORT_SUM, LONG_SUM], "processor": "p", "threads": 2, "compiler": "c", "versions": {}}
    return Run([context, *records])


def verdict(run: Run, words: str) -> Verdict:
    return next(found for found in verdicts(run) if words in found.target)


def marked(row: str, implementation: str, mark: str, threads: int = 2) -> Record:
    return {"row": row, "implementation": implementation, "threads": threads, "bytes": 1, "mark": mark, "error": "why"}


def both_sums(**microseconds: float) -> list[Record]:
    return [timed(row, name, time) for row in (SHORT_SUM, LONG_SUM) for name, time in microseconds.items()]


def cell(run: Run, label: str, column: str) -> str:
    lines = [[text.strip() for text in line.split("|")[1:]] for line in report(run).splitlines() if "|" in line]
    return next(line for line in lines if line[0] == label)[lines[0].index(column)]


class ReportTest(unittest.TestCase):
    def test_a_peer_counts_at_its_best_thread_count(self) -> None:
        run = run_of(
            timed(LONG_SUM, "library", 10),
            timed(LONG_SUM, "eigen", 20, threads=1),
            timed(LONG_SUM, "eigen", 50),
            timed(LONG_SUM, "onednn", 30),
        )
        self.assertAlmostEqual(run.rows[LONG_SUM].speedup("peer") or 0, 2)
        self.assertAlmostEqual(run.rows[LONG_SUM].read_share() or 0, 0.9)

    def test_the_mean_is_geometric_and_needs_every_row(self) -> None:
        fast = [timed(LONG_SUM, "library", 1), timed(LONG_SUM, "naive", 18)]
        self.assertEqual(verdict(run_of(*fast), "4×").result, "partial")
        run = run_of(*fast, timed(SHORT_SUM, "library", 2), timed(SHORT_SUM, "naive", 1))
        self.assertEqual((verdict(run, "4×").measured, verdict(run, "4×").result), ("3.00×", "MISS"))
        self.assertEqual(verdict(run, "none slower").result, "MISS")
        self.assertIn("18.00", report(run))
        self.assertIn("18.0", [element.text for element in ElementTree.fromstring(chart(run))])

    def test_only_the_short_sum_has_an_allowance(self) -> None:
        for slow, even, time, result in (
            (SHORT_SUM, LONG_SUM, 0.29, "pass"),
            (SHORT_SUM, LONG_SUM, 0.31, "MISS"),
            (LONG_SUM, SHORT_SUM, 0.29, "MISS"),
        ):
            run = run_of(
                timed(slow, "library", time),
                timed(slow, "eigen", 0.2),
                timed(even, "library", 1),
                timed(even, "eigen", 1),
            )
            self.assertEqual(verdict(run, "0.95×").result, result)

    def test_a_wrong_answer_has_no_time(self) -> None:
        run = run_of({"row": LONG_SUM, "implementation": "library", "threads": 2, "bytes": 1, "error": "element 3"})
        self.assertEqual(list(verdicts(run)), [])
        self.assertIn("element 3", report(run))


class MarkTest(unittest.TestCase):
    def test_only_a_wrong_answer_of_ours_fails_the_run(self) -> None:
        for name in ("openblas", "torch", "library", "naive"):
            for mark in ("wrong", "failed"):
                run = run_of(marked(LONG_SUM, name, mark))
                self.assertEqual(bool(run.errors), name in ("library", "naive"))
                self.assertIn("why", report(run))

    def test_a_mark_stands_in_the_cell_and_has_no_ratio(self) -> None:
        for mark in ("wrong", "failed", "ref"):
            run = run_of(*both_sums(library=1, eigen=3), {**timed(LONG_SUM, "onednn", 2), "mark": mark, "error": "why"})
            self.assertEqual(cell(run, "weighted_sum 33554432", "oneDNN"), mark)
            self.assertEqual(cell(run, "geometric mean", "× C++"), "3.00")

    def test_a_peer_counts_at_the_thread_count_where_it_is_right(self) -> None:
        run = run_of(*both_sums(library=1, eigen=3), marked(LONG_SUM, "eigen", "wrong", threads=1))
        self.assertEqual(cell(run, "weighted_sum 33554432", "Eigen"), "3.00 †")
        self.assertIn("Eigen on 1 thread(s): a wrong answer (why)", report(run))

    def test_a_target_leaves_marked_rows_out_and_says_so(self) -> None:
        short, long = "asum/asum/10", "asum/asum/1000"
        ours = [{"all_rows": [short, long]}, timed(short, "library", 1), timed(long, "library", 1)]
        wrong = marked(long, "openblas", "wrong")
        for other, result, measured in (
            (timed(short, "openblas", 2), "pass", "2.00× (asum 10); 1 marked row left out"),
            (timed(short, "openblas", 0.5), "MISS", "0.50× (asum 10); 1 marked row left out"),
            (marked(short, "openblas", "ref"), "none", "2 marked rows left out"),
        ):
            found = verdict(run_of(*ours, wrong, other), "OpenBLAS")
            self.assertEqual((found.result, found.measured), (result, measured))

    def test_scalar_code_is_marked_and_still_counts(self) -> None:
        run = run_of(*both_sums(library=1, naive=9, eigen=8), {**timed(LONG_SUM, "torch", 2), "mark": "scalar"})
        self.assertEqual(cell(run, "weighted_sum 33554432", "torch.compile"), "2.00 †")
        self.assertEqual(cell(run, "weighted_sum 33554432", "× fusing"), "2.00")
        self.assertIn("torch.compile ran scalar code in 1 of the rows", headline(run))


class PythonPeerTest(unittest.TestCase):
    def test_each_mean_names_its_peers_and_has_its_own_targets(self) -> None:
        run = run_of(*both_sums(library=2, naive=20, eigen=8, xtensor=9, torch=3, jax=1))
        self.assertIn("**10.00 times** as fast as naive loops, which have one thread.", headline(run))
        self.assertIn("**4.00 times** as fast as each row's fastest C++ peer, among Eigen and xtensor.", headline(run))
        self.assertRegex(headline(run), r"0\.50 times.* that fuses, among torch.compile and jax.jit\.")
        self.assertEqual([cell(run, "geometric mean", title) for title in ("× C++", "× fusing")], ["4.00", "0.50"])
        self.assertEqual((verdict(run, "1.8×").result, verdict(run, "0.95×").result), ("pass", "pass"))
        self.assertEqual((verdict(run, "1.3×").result, verdict(run, "0.85×").result), ("MISS", "MISS"))
        labels = {element.text for element in ElementTree.fromstring(chart(run))}
        self.assertLessEqual({"2.5 Eigen", "20.0 jax.jit"}, labels)

    def test_absent_peers_are_named_and_give_no_second_mean(self) -> None:
        run = run_of({"left_out": {"torch": "no module"}}, *both_sums(library=1, naive=9, eigen=2))
        self.assertIn("torch.compile was left out: no module.", report(run))
        self.assertIn("This run left out torch.compile and jax.jit.", headline(run))
        self.assertNotRegex(report(run), "× fusing|that fuses")

    def test_the_docs_are_rewritten_from_all_core_rows_only(self) -> None:
        records = both_sums(library=1, naive=9, eigen=2, jax=1.5)
        with tempfile.TemporaryDirectory() as root:
            readme, page = Path(root, "README.md"), Path(root, "docs", "performance.md")
            page.parent.mkdir()
            for path in (readme, page):
                path.write_text("kept\n<!-- benchmark:begin -->\nstale\n<!-- benchmark:end -->\n")
            with self.assertRaises(SystemExit):
                update_docs(run_of(*(record for record in records if record["row"] == LONG_SUM)), page.parent)
            update_docs(run_of(*records, marked(LONG_SUM, "torch", "wrong")), page.parent)
            for path in (readme, page):
                self.assertRegex(path.read_text(encoding="utf-8"), r"(?s)^kept\n(?!.*stale).*2\.00 times.*1\.50 times")
