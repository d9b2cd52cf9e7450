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
__attribute__((section("plain"))) const char* placed_text = "b";
static thread_local int (*own)() = count;
int call() { return own(); }
"""
ACCENTED = "int höhe = 7, *maß = &höhe; int fuß() { return *maß; }"
LARGE = "thread_local const char* many[] = {" + '"a",' * 30000 + "};"
LONG_NAME = "x" * 300
POINTING = """
static int number;
__attribute__((section(".mine"))) static int placed = 1;
inline int twice() { return 2; }
struct shape { virtual int sides() { return 3; } };
struct pair { const char* name; int* place; };
thread_local int (*to_static_function)() = count;
thread_local int (*to_public_function)() = call;
inline thread_local int (*to_inline_function)() = twice;
thread_local pair to_static_data{"a", &number};
thread_local shape to_virtual_table;
thread_local int* to_placed_data = &placed;
__attribute__((section("table"))) int* placed_pointer = &number;
__attribute__((visibility("hidden"))) thread_local int* hidden = &number;
thread_local int *with$sign = &number, *größe = &number;
int use() { return to_inline_function(); }
"""
DIFFERING = """
#ifdef __AVX2__
extern "C" int only_when_wide() { return 1; }
#endif
"""


def causes(folder, source):
    (folder / "kernels.cpp").write_text(source, encoding="utf-8")
    done = subprocess.run([cmake, "--build", folder, "--clean-first"], capture_output=True, encoding="utf-8")
    message = " ".join((done.stdout + done.stderr).split())
    assert (done.returncode == 0) == ("etl_like_dispatch: " not in message), message
    return set(message.partition("etl_like_dispatch: ")[2].partition(": ")[2].partition(" ")[0].split(";")) - {""}


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "CMakeLists.txt").write_text(PROJECT)
    (folder / "kernels.cpp").touch()
    subprocess.run([cmake, "-S", folder, "-B", folder, f"-DCMAKE_CXX_COMPILER={compiler}"], check=True)
    assert causes(folder, HARMLESS + ACCENTED + LARGE) == set()
    assert causes(folder, HARMLESS + DIFFERING) == {"only_when_wide"}
    assert causes(folder, HARMLESS + POINTING + f"thread_local int* {LONG_NAME} = &number;") == {
        "to_static_function",
        "to_public_function",
        "to_inline_function",
        "to_static_data",
        "to_virtual_table",
        "to_placed_data",
        "placed_pointer",
        "hidden",
        "with$sign",
        "größe",
        LONG_NAME,
    }
