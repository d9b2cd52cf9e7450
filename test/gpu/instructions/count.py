"""Counts the instructions of each row of the GPU benchmark, and holds them to their limits: count.py GPU_LAUNCHES.

The first block of each launch is executed from the sm_90 code, and stands for all of its blocks. A row's floors are the
least times in which an H100 could issue those instructions and move its bytes. Neither is a timing.
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .sass import Block, Kernel, input_at, read_kernels

ROOT = Path(__file__).resolve().parents[3]

ISSUED_EACH_SECOND = 132 * 4 * 1.98e9  # processors, schedulers in each, and cycles
BYTES_EACH_SECOND = 3.0e12
LARGEST_SHARE = 0.75  # of the memory floor
MOST_EACH_OVER_1024_COLUMNS = 36
# Rows of fewer elements trade instructions for enough threads to fill the chip, and are only marked.
LEAST_HELD = 1 << 22
INPUT, WEIGHTS, OUTPUT = (place << 40 for place in (1, 2, 3))  # as launches.cpp has them


@dataclass
class Row:
    name: str
    elements: int
    moved_bytes: int
    launches: list[list[str]] = field(default_factory=list)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_kernels() -> dict[str, Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder) / "formulas.cubin"
        flags = ["-std=c++20", "--extended-lambda", "--expt-relaxed-constexpr", "-arch=sm_90", "-cubin"]
        output_of("nvcc", *flags, f"-I{ROOT}", ROOT / "benchmark/gpu/formulas.cu", "-o", code)
        return read_kernels(output_of("nvdisasm", "-c", code))


def read_rows(program: str) -> list[Row]:
    rows: list[Row] = []
    for line in output_of(program).splitlines():
        kind, *fields = line.split("\t")
        if kind == "row":
            rows.append(Row(fields[0], int(fields[1]), int(fields[2])))
        else:
            rows[-1].launches.append(fields)
    return rows


def check_first_row(row: Row, block: Block) -> None:
    """A count means nothing unless the execution was right, so a normalisation's results are held to NumPy's."""
    if not row.name.startswith(("softmax", "layer norm")):
        return
    offsets = 4 * np.arange(int(row.name.split(" x ")[1]))
    x = input_at(INPUT + offsets).astype(np.float64)
    scale, shift = input_at(WEIGHTS + offsets), input_at(WEIGHTS + 4 * len(x) + offsets)
    is_softmax = row.name.startswith("softmax")
    wanted = np.exp(x) / np.exp(x).sum() if is_softmax else (x - x.mean()) / np.sqrt(x.var() + 1e-5) * scale + shift
    got = np.array([block.written[OUTPUT + offset] for offset in offsets.tolist()], np.uint32).view(np.float32)
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=0 if is_softmax else 1e-5, err_msg=row.name)


def issued_by(row: Row, kernels: dict[int, Kernel]) -> int:
    total = 0
    for address, blocks, threads, shared, table, room in row.launches:
        steps = bytes.fromhex(table)
        argument = steps.ljust(int(room), b"\0") + len(steps).to_bytes(16, "little")
        block = Block(kernels[int(address, 16)], int(threads), int(shared), argument)
        block.run()
        total += block.issued * int(blocks)
    check_first_row(row, block)
    return total


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    by_name = compile_kernels()
    # On the host a kernel has internal linkage, which adds an L to its name.
    listing = output_of("nm", "--defined-only", sys.argv[1]).replace("deviceL6kernel", "device6kernel")
    symbols = [line.split() for line in listing.splitlines()]
    kernels = {int(address, 16): by_name[name] for address, _, name in symbols if name in by_name}

    print("| Formula | Instructions an element | Their floor, us | Memory floor, us | Share | |")
    print("|---|--:|--:|--:|--:|---|")
    failed = False
    for row in read_rows(sys.argv[1]):
        issued = issued_by(row, kernels)
        each = 32 * issued / row.elements
        issue_floor, memory_floor = 1e6 * issued / ISSUED_EACH_SECOND, 1e6 * row.moved_bytes / BYTES_EACH_SECOND
        is_over = issue_floor > LARGEST_SHARE * memory_floor
        is_over |= row.name.endswith(" x 1024") and each > MOST_EACH_OVER_1024_COLUMNS
        failed |= is_over and row.elements >= LEAST_HELD
        figures = f"{each:.1f} | {issue_floor:.2f} | {memory_floor:.2f} | {issue_floor / memory_floor:.0%}"
        print(f"| {row.name} | {figures} | {'OVER' if is_over else 'ok'} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
