"""Builds files that the instruction sets cannot share, and reads the names that the build gives as the cause."""

import subprocess
import sys
import tempfile
from pathlib import Path

cmake, compiler = sys.argv[1:]
PROJECT = f"""cmake_minimum_required(VERSION 3.20)
project(refusals CXX)
set(CMAKE_CXX_STANDARD 20)
include("{Path(__file__).resolve().parents[2]}/cmake/dispatch.cmake")
add_library(etl_like::etl_like INTERFACE IMPORTED)
add_library(kernels STATIC)
etl_like_dispatch(kernels SOURCES kernels.cpp WIDEST avx2)
"""

HARMLESS = """
static int count() { return 1; }
int elsewhere();
int shared;
thread_local const char* text = "a";
thread_local int (*to_elsewhere)() = elsewhere;
thread_local int* to_shared = &shared;
static thread_local int (*own)() = count;
int call() { return own(); }
"""
POINTING = """
static int number;
inline int twice() { return 2; }
struct shape { virtual int sides() { return 3; } };
struct pair { const char* name; int* place; };
thread_local int (*to_static_function)() = count;
thread_local int (*to_public_function)() = call;
inline thread_local int (*to_inline_function)() = twice;
thread_local pair to_static_data{"a", &number};
thread_local shape to_virtual_table;
int use() { return to_inline_function(); }
"""
DIFFERING = """
#ifdef __AVX2__
extern "C" int only_when_wide() { return 1; }
#endif
"""


def causes(folder, source):
    (folder / "kernels.cpp").write_text(source)
    done = subprocess.run([cmake, "--build", folder, "--clean-first"], capture_output=True, text=True)
    message = " ".join((done.stdout + done.stderr).split())
    assert (done.returncode == 0) == ("etl_like_dispatch: " not in message), message
    return set(message.partition("etl_like_dispatch: ")[2].partition(": ")[2].partition(" ")[0].split(";")) - {""}


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "CMakeLists.txt").write_text(PROJECT)
    (folder / "kernels.cpp").touch()
    subprocess.run([cmake, "-S", folder, "-B", folder, f"-DCMAKE_CXX_COMPILER={compiler}"], check=True)
    assert causes(folder, HARMLESS) == set()
    assert causes(folder, HARMLESS + DIFFERING) == {"only_when_wide"}
    assert causes(folder, HARMLESS + POINTING) == {
        "to_static_function",
        "to_public_function",
        "to_inline_function",
        "to_static_data",
        "to_virtual_table",
    }
