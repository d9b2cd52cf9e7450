"""Runs clang-tidy on every source in a build's compile_commands.json: tidy.py BUILD_FOLDER JOBS.

Most of the time goes on the headers, so the sources of one target are checked as one file. Where their private names
clash, they are checked in halves, or one by one if they are few.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FEW = 9


def sources_by_target(build: Path) -> dict[tuple[str, ...], list[Path]]:
    """Maps a target's name, followed by its flags, to its sources. A source built twice is listed once."""
    groups: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    seen: set[Path] = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source in seen or source.suffix != ".cpp" or not source.exists():
            continue
        seen.add(source)
        words = shlex.split(entry["command"])
        output = words.index("-o")
        groups[(words[output + 1].split(".dir/")[0], *words[1:output])].append(source)
    return groups


def check(sources: list[Path], flags: tuple[str, ...]) -> str:
    """Returns clang-tidy's complaints, or nothing."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources)
        joined.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        command += [f"--header-filter=^{re.escape(str(ROOT))}/(etl_like|src|test|benchmark|samples)/"]
        command += [joined.name, "--", *flags, "-w", "-Wfatal-errors"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if "[clang-diagnostic-error]" in result.stdout and len(sources) > 1:
        size = 1 if len(sources) <= FEW else (len(sources) + 1) // 2
        return "".join(check(sources[first : first + size], flags) for first in range(0, len(sources), size))
    return result.stdout + result.stderr if result.returncode else ""


def main() -> int:
    groups = sorted(sources_by_target(Path(sys.argv[1])).items(), key=lambda group: -len(group[1]))
    failures = 0
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        for complaints in pool.map(lambda group: check(group[1], group[0][1:]), groups):
            print(complaints, end="", flush=True)
            failures += bool(complaints)
    print(f"clang-tidy: {len(groups) - failures} of {len(groups)} targets are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
