"""The recipe for Conan 2. The dependencies are the system's: see scripts/install-packages."""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout

PARTS = {"io": True, "nn": True, "linalg": True, "fft": False}


class EtlLike(ConanFile):
    name = "etl_like"
    description = "C++20 tensor expressions with fused lazy reductions"
    license = "MIT"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options: Any = {name: [True, False] for name in ["shared", *(f"with_{part}" for part in PARTS)]}
    default_options = {"shared": False} | {f"with_{part}": usual for part, usual in PARTS.items()}
    exports_sources = "CMakeLists.txt", "LICENSE", "cmake/*", "etl_like/*", "debugger/*", "src/*"

    def set_version(self) -> None:
        self.version = re.findall(r"etl_like VERSION (\S+)", Path(self.recipe_folder, "CMakeLists.txt").read_text())[0]

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        for left_out in ["TESTS", "BENCHMARKS", "SAMPLES"]:
            toolchain.cache_variables[f"ETL_LIKE_BUILD_{left_out}"] = False
        for part in PARTS:
            toolchain.cache_variables[f"ETL_LIKE_WITH_{part.upper()}"] = bool(self.options.get_safe(f"with_{part}"))
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        # A part whose dependency is missing has no target, which stops the build.
        cmake.build(target=["all", *(f"etl_like_{part}" for part in PARTS if self.options.get_safe(f"with_{part}"))])

    def package(self) -> None:
        CMake(self).install()

    def package_info(self) -> None:
        """The library's own CMake files find the dependencies."""
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/etl_like"]
