"""Runs a suite's program, and answers its requests. engine/process.hpp is the other side."""

import contextlib
import importlib
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

from driver.results import Row, Timing

MARK = "\x1f"
PACKAGES = {
    "torch": "PyTorch",
    "jax": "JAX",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "llama_cpp": "llama-cpp-python",
    "numpy": "NumPy",
    "scipy": "SciPy",
}


class Session:
    """Each `on_` method serves the request of that name. NumPy is imported late, since most rows do without it."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.versions: dict[str, str] = {}
        self.notes: list[str] = []
        self.failed = False
        self.shared: list[Any] = []
        self.calls: list[Callable[[], Any]] = []

    def run(self, program: Path, only: str, rounds: int) -> None:
        # These settings of the allocator are for the Python peers.
        plain = {
            key: value for key, value in os.environ.items() if not key.startswith(("MALLOC_ARENA", "GLIBC_TUNABLES"))
        }
        command, pipe = [str(program.resolve()), only, str(rounds)], subprocess.PIPE
        with (
            tempfile.TemporaryDirectory() as self.work,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", errors="replace", env=plain) as child,
            contextlib.redirect_stdout(sys.stderr),
        ):
            for line in child.stdout or ():
                printed, *request = line.rstrip("\n").split(MARK)
                print(printed, end="" if request else "\n")
                if request:
                    print(getattr(self, "on_" + request[0])(*request[1:]) or "", file=child.stdin, flush=True)
        if child.returncode:
            self.notes.append(f"The program ended early, with status {child.returncode}.")
            self.failed = True
        self.versions |= {
            name: sys.modules[key].__version__.split("-")[0] for key, name in PACKAGES.items() if key in sys.modules
        }
        self.rows = [row for row in self.rows if row.peers]

    def on_version(self, peer: str, version: str) -> None:
        self.versions[peer] = version

    def on_row(self, group: str, name: str) -> None:
        print(f"{group}: {name}")
        self.rows.append(Row(group, name))
        self.shared, self.calls = [], []

    def on_result(self, name: str, role: str, seconds: str, ratio: str, accuracy: str = "") -> None:
        self.rows[-1].add(Timing(name, role, float(seconds), float(ratio), accuracy))

    def on_memory(self, mib: str) -> None:
        self.rows[-1].extra_mib = float(mib)

    def on_left_out(self, who: str, reason: str) -> None:
        self.notes.append(f"{self.rows[-1].name}: left out {who}: {reason}")

    def on_wrong(self, who: str, reason: str) -> None:
        self.notes.append(f"{self.rows[-1].name}: **WRONG**: {who}: {reason}")
        self.failed = True

    def on_fetch(self, model: str) -> str:
        import huggingface_hub

        try:
            return str(huggingface_hub.snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))
        except OSError as error:
            return f"!{model} could not be fetched ({type(error).__name__})"

    def on_folder(self) -> str:
        return self.work

    def on_share(self) -> None:
        import numpy as np

        self.shared.append(np.load(Path(self.work, "shared.npy")))

    def on_prepare(self, call: str) -> str:
        """`call` is a function's full name, and any words to pass before the shared arrays."""
        path, *words = call.split()
        module, function = path.rsplit(".", 1)
        with contextlib.chdir(self.work):
            self.calls.append(getattr(importlib.import_module(module), function)(*words, *self.shared))
        return str(len(self.calls) - 1)

    def on_time(self, number: str, calls: str) -> str:
        return str(timeit.timeit(self.calls[int(number)], number=int(calls)))

    def on_answer(self, number: str) -> None:
        import numpy as np

        call = self.calls[int(number)]
        result = getattr(call, "answer", call)()
        parts = result if isinstance(result, tuple) else (result,)
        np.save(
            Path(self.work, "answer.npy"), np.concatenate([np.asarray(part).ravel() for part in parts], dtype=float)
        )
