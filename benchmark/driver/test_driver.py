"""The driver, against a stand-in for a suite's program."""

import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from driver.charts import chart
from driver.results import duration
from driver.session import MARK, Session
from driver.tables import refreshed, table

ROWS = """row|Sums|short
result|etl_like|ours|2e-6|1
result|Eigen|peer|8e-6|4
result|Eigen|peer|1e-6|0.5
result|the peak|limit|2e-7|0.1
row|Sums|a < b
result|etl_like|ours|1e-3|1
result|loop|peer|8e-3|8"""


def session_of(requests, status=0):
    with tempfile.TemporaryDirectory() as folder:
        lines = [MARK + line.replace("|", MARK) for line in requests.splitlines()]
        program = Path(folder, "program")
        program.write_text(f"#!{sys.executable}\nfor line in {lines}: input(line + '\\n')\nexit({status})")
        program.chmod(0o700)
        session = Session()
        session.run(program, "", 1)
        return session


class Driver(unittest.TestCase):
    def test_speed_is_over_the_fastest_peer_and_not_a_limit(self):
        lines = table(session_of(ROWS).rows).splitlines()
        self.assertEqual(lines[2], "| short | 2 µs | 1 µs |  | 200 ns | **0.50×** | 0 |")
        self.assertIn("**2.00×**", lines[4])

    def test_a_wrong_answer_or_a_crash_fails_the_run(self):
        self.assertFalse(session_of(ROWS).failed)
        self.assertTrue(session_of(ROWS + "\nwrong|loop|element 3").failed)
        self.assertTrue(session_of(ROWS, status=3).failed)

    def test_only_the_suites_own_lines_are_rewritten(self):
        other = '| [B](results/loops.md "Sums") | old |\n'
        page = refreshed(f'| [A](results/core.md "Sums") | old | old |\n{other}', "core", session_of(ROWS).rows)
        self.assertEqual(page, f'| [A](results/core.md "Sums") | **2.00×** (0.50 to 8.00) | Eigen, loop |\n{other}')

    def test_bars_are_as_long_as_the_speeds(self):
        boxes = ElementTree.fromstring(chart(session_of(ROWS).rows)).findall("{*}rect")
        self.assertEqual([box.get("width") for box in boxes[1:]], ["200", "400", "400", "50"])

    def test_a_time_that_rounds_up_takes_the_larger_unit(self):
        self.assertEqual(duration(999.7e-6), "1 ms")
