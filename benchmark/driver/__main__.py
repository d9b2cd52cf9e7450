"""Runs a suite's program for scripts/benchmark, and reports: PROGRAM SUITE REGEX ROUNDS print|update."""

import sys
from pathlib import Path

from driver.charts import SWEEP, chart
from driver.session import Session
from driver.tables import refreshed, report

ROOT = Path(__file__).resolve().parents[2]


def publish(suite: str, session: Session) -> None:
    tables = report([row for row in session.rows if not row.group.startswith(SWEEP)], session.versions, session.notes)
    page = f"# `scripts/benchmark {suite}`\n\n[The method](../README.md). {tables}\n\n![The speeds as a chart]({suite}.svg)\n"
    (ROOT / f"benchmark/results/{suite}.md").write_text(page, encoding="utf-8")
    (ROOT / f"benchmark/results/{suite}.svg").write_text(chart(session.rows), encoding="utf-8")
    for path in (ROOT / "README.md", ROOT / "docs/performance.md"):
        path.write_text(refreshed(path.read_text(encoding="utf-8"), suite, session.rows), encoding="utf-8")


def main(program: str, suite: str, only: str, rounds: str, action: str) -> int:
    session = Session()
    session.run(Path(program), only, int(rounds))
    if not session.rows:
        sys.exit(
            "\n".join(session.notes) or (f"No row matches {only!r}." if only else "The file adds no `bench::rows`.")
        )
    picture = Path(program).with_suffix(".svg")
    picture.write_text(chart(session.rows), encoding="utf-8")
    print(f"{report(session.rows, session.versions, session.notes)}\n\nThe chart is {picture}")
    if action == "update" and not session.failed:
        publish(suite, session)
    return int(session.failed)


sys.exit(main(*sys.argv[1:]))
