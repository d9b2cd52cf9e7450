"""Runs the programs of this folder here and on emulated processors, where a wider instruction would stop them."""

import math
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

dispatched, capped, old_processors = sys.argv[1:]
SSE2_ONLY = ["qemu-x86_64", "-cpu", "qemu64,-pni"]


def start(*command, widest=""):
    return subprocess.run(command, env={**os.environ, "ETL_LIKE_WIDEST": widest}, capture_output=True, text=True)


def run(*command, widest=""):
    done = start(*command, widest=widest)
    assert done.returncode == 0, (command, done)
    lanes, *results = done.stdout.split()
    return int(lanes), [float.fromhex(value) for value in results]


flags = Path("/proc/cpuinfo").read_text().split()
own_lanes, own = run(dispatched)
assert own_lanes == (16 if "avx512vl" in flags else 8 if "avx2" in flags else 4)
lanes, narrow = run(dispatched, widest="sse2")
assert lanes == 4 and all(math.isclose(a, b, rel_tol=1e-4) for a, b in zip(own, narrow, strict=True))
assert "must be sse2, avx2 or avx512" in start(dispatched, widest="neon").stderr

if not shutil.which(SSE2_ONLY[0]):
    print("Skipped: the emulated processors need qemu-user")
    sys.exit(77)

assert run(*SSE2_ONLY, dispatched) == (4, narrow)
assert run(*SSE2_ONLY, capped) == run(capped)
assert run("qemu-x86_64", "-cpu", "SandyBridge", dispatched) == (4, narrow)
haswell = run("qemu-x86_64", "-cpu", "Haswell", dispatched)
assert haswell[0] == 8 and (own_lanes < 8 or haswell == run(dispatched, widest="avx2"))
assert run("qemu-x86_64", "-cpu", "Haswell,-f16c", dispatched) == (4, narrow)
for processor in ["qemu64", "Nehalem", "Haswell,-f16c", "Haswell,-fma", "Haswell,-bmi2", "Haswell"]:
    done = start("qemu-x86_64", "-cpu", processor, old_processors)
    assert done.returncode == 0, (processor, done)

# The emulator does refuse wider instructions.
wide = Path(dispatched).with_name("wide")
source = 'int main() { __asm__ volatile("vpaddd %ymm0, %ymm0, %ymm0"); }'
subprocess.run(["c++", "-x", "c++", "-", "-o", wide], input=source, text=True, check=True)
assert start(*SSE2_ONLY, wide).returncode == -signal.SIGILL
