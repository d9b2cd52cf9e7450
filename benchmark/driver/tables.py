"""A run as Markdown, and its headline figures in the manual."""

import os
import re
from pathlib import Path

from driver.results import Row, by_group, mean_speed

LEGEND = "Speed is the fastest peer's time over ours. +MiB is the memory that our call takes beyond its operands."


def setting(versions: dict[str, str]) -> str:
    cpu = dict(re.findall(r"^(model name|cpu family|flags)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    widest = "AVX-512" if "avx512f" in cpu.get("flags", "") else "AVX2" if "avx2" in cpu.get("flags", "") else ""
    machine = filter(
        None, [cpu.get("model name", os.uname().machine), widest, f"{len(os.sched_getaffinity(0))} threads"]
    )
    return f"{', '.join(machine)}; {', '.join(f'{name} {version}' for name, version in versions.items())}."


def table(rows: list[Row]) -> str:
    roles = {own.name: own.role for row in rows for own in row.timings.values()}
    names = sorted(roles, key=lambda name: roles[name] == "limit")
    lines = [["Row", *names, "Speed", "+MiB"], ["---", *["--:"] * (len(names) + 2)]]
    for row in rows:
        times = [row.timings[name].text if name in row.timings else "" for name in names]
        lines.append([row.name.replace("|", "\\|"), *times, f"**{row.speed:.2f}×**", f"{row.extra_mib:.0f}"])
    if len(rows) > 1:
        lines.append(["Geometric mean", *[""] * len(names), f"**{mean_speed(rows):.2f}×**", ""])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def report(rows: list[Row], versions: dict[str, str], notes: list[str]) -> str:
    parts = [f"{setting(versions)}\n{LEGEND}"]
    parts += [f"## {group}\n\n{table(own)}" for group, own in by_group(rows).items()]
    if notes:
        parts.append("## Notes\n\n" + "\n".join(f"- {note}" for note in dict.fromkeys(notes)))
    return "\n\n".join(parts)


def refreshed(page: str, suite: str, rows: list[Row]) -> str:
    """Fills in each line of a table that begins `| [text](.../SUITE.md "REGEX") |`, from the rows that match."""

    def filled(line: re.Match[str]) -> str:
        chosen = [row for row in rows if re.search(line[2], f"{row.group} {row.name}")]
        if not chosen:
            raise LookupError(f"no row matches {line[1]}")
        speeds = [row.speed for row in chosen]
        spread = f" ({min(speeds):.2f} to {max(speeds):.2f})" if len(chosen) > 1 else ""
        fastest = ", ".join(dict.fromkeys(row.peers[0].name for row in chosen))
        return f"{line[1]} **{mean_speed(chosen):.2f}×**{spread} | {fastest} |"

    return re.sub(rf'^(\| \[[^\n]*?/{suite}\.md "([^"]*)"\) \|).*$', filled, page, flags=re.MULTILINE)
