"""Prints the values of debugged.cpp in gdb: printers.py PROGRAM."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
if not shutil.which("gdb"):
    print("Skipped: this test needs gdb.")
    sys.exit(77)

WANTED = {
    "matrix": "tensor<float> [2, 3] = {{1, 2.5, 3}, {4, 5, 6}}",
    "none": "tensor<float> [0, 0]",
    "turned": "view<const float> [3, 2] = {{3, 6}, {2.5, 5}, {1, 4}}",
    "thin": "view<const signed char> [2, 1] = {{-1}, {65}}",
    "halves": "[2] = {0.5, -2}",
    "brains": "[2] = {0.5, -2}",
    "waves": "[1] = {1-2j}",
    "truth": "tensor<bool> [] = false",
    "weight": "variable<float> [2, 3] = {{1, 2.5, 3}, {4, 5, 6}}",
    "same": "tensor<signed char> [2] = {-1, 65}",
    "(matrix)": "= {{1, 2.5, 3}, {4, ...}}",
}
line = (HERE / "debugged.cpp").read_text().split("// stop here")[0].count("\n") + 1
commands = [f"source {HERE.parents[1] / 'debugger/etl_like_printers.py'}", f"break debugged.cpp:{line}", "run"]
commands += [f"print {name}" for name in WANTED]
commands.insert(-1, "set print elements 4")
command = ["gdb", "-nx", "-batch", *(word for own in commands for word in ["-ex", own]), sys.argv[1]]
done = subprocess.run(command, capture_output=True, text=True, check=False)
if "ptrace" in done.stderr:
    print("Skipped: gdb may not trace a program here.")
    sys.exit(77)
printed = re.findall(r"^\$\d+ = (.*)", done.stdout, re.MULTILINE)
print(done.stdout, done.stderr)
assert len(printed) == len(WANTED) and "Python Exception" not in done.stderr
for got, wanted in zip(printed, WANTED.values(), strict=True):
    assert got.endswith(wanted), (got, wanted)
