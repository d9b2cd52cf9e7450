"""Runs one Python peer for the benchmark program: serve.py PEER THREADS, with a socket as standard input.

A request is a line of JSON. A reply is a line, "ok TEXT" or "error TEXT"; the first comes unasked, with the version.

    {"workload", "shapes", "output_bytes", "scales", "epsilon"} and the inputs' bytes
        -> "ok compiled" or "ok scalar", and the outputs' bytes
    {"calls", "samples"}
        -> "ok SECONDS", the time of one call in the best sample
"""

import json
import math
import socket
import sys
import timeit
from io import BufferedRWPair
from typing import Any

from peer import Kernel, Peer, Problem
from start import START

FLOAT_BYTES = 4


def reply(stream: BufferedRWPair, line: str, *payload: bytes) -> None:
    stream.writelines([" ".join(line.split()).encode() + b"\n", *payload])
    stream.flush()


def describe(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def load(stream: BufferedRWPair, peer: Peer, request: dict[str, Any]) -> Kernel:
    inputs = [(bytearray(stream.read(FLOAT_BYTES * math.prod(shape))), shape) for shape in request["shapes"]]
    kernel = peer.compile(Problem(request["workload"], inputs, request["scales"], request["epsilon"]))
    sizes = [len(output) for output in kernel.outputs]
    if sizes != request["output_bytes"]:
        raise ValueError(f"the outputs have {sizes} bytes, and should have {request['output_bytes']}")
    return kernel


def serve(stream: BufferedRWPair, peer: Peer) -> None:
    kernel: Kernel | None = None
    for line in stream:
        request = json.loads(line)
        try:
            if "workload" in request:
                kernel = None  # Frees the last row's operands first.
                kernel = load(stream, peer, request)
                reply(stream, "ok scalar" if kernel.scalar else "ok compiled", *kernel.outputs)
            elif kernel:
                times = timeit.repeat(kernel.run, number=request["calls"], repeat=request["samples"])
                reply(stream, f"ok {min(times) / request['calls']}")
            else:
                reply(stream, "error no workload is loaded")
        except Exception as error:  # noqa: BLE001 (a peer's failure costs it one cell, not the later rows)
            reply(stream, f"error {describe(error)}")


def main(name: str, threads: str) -> None:
    with socket.socket(fileno=sys.stdin.fileno()) as channel, channel.makefile("rwb") as stream:
        try:
            peer = START[name](int(threads))
        except (ImportError, OSError) as error:
            reply(stream, f"error {describe(error)}")
            return
        reply(stream, f"ok {peer.version}")
        serve(stream, peer)


if __name__ == "__main__":
    main(*sys.argv[1:])
