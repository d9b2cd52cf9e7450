"""The report's arithmetic on made-up times. Run in benchmark/: python3 -m unittest report.test_report"""

import unittest
from xml.etree import ElementTree

from .chart import chart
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
