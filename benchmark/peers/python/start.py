"""Imports each peer, after the settings that it reads only on import."""

import ctypes
import os
import sys
from pathlib import Path

from peer import Peer


def start_torch(threads: int) -> Peer:
    # conda-forge's build keeps SLEEF apart. Inductor's trial of SIMD then fails, and it emits scalar loops in silence.
    sleef = Path(sys.prefix, "lib", "libsleef.so")
    if sleef.exists():
        ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
        os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "1")
    # A pool of compiling processes would start up during somebody else's turn.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    from torch_peer import Torch

    return Torch(threads)


def start_jax(threads: int) -> Peer:
    # XLA has no setting for its thread count: it takes one for each core that it may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    os.environ["JAX_PLATFORMS"] = "cpu"
    from jax_peer import Jax

    return Jax()


START = {"torch": start_torch, "jax": start_jax}
