"""Compiles kernels.cu for one architecture and checks the generated code: check.py ARCHITECTURE [COMPILER_FLAG...]."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("kernels.cu")
ROOT = SOURCE.parents[3]

# A kernel's name here, and a pattern that only its mangled name matches.
FORMULAS = {
    "scaled add": r"^(?!.*reduce_stage).*map_stage",
    "scaled sum": r"^(?!.*map_stage).*sum_reducer",
    "half maximum": r"extreme_reducer.*binary16",
    "variance": r"variance_reducer",
    "softmax": r"exp_fn",
    "layer norm": r"rsqrt_fn",
}
WARP_SUMS = {
    "half": r"tensor_core_sum.*binary16",
    "bfloat16": r"tensor_core_sum.*brain16",
    "tf32": r"tensor_core_sumIfE",
}


@dataclass
class Kernel:
    code: str
    registers: int
    spilled_bytes: int


@dataclass
class Spelling:
    """Patterns for one vendor's instructions."""

    wide_load: str
    wide_store: str
    shuffle: str
    matrix: dict[str, str]
    any_matrix: str
    forbidden: str  # atomics and integer division


NVIDIA = Spelling(
    r"ld\.global(\.nc)?\.v4",
    r"st\.global\.v4",
    r"shfl\.sync\.bfly",
    {"half": r"mma\.sync\S*\.f16", "bfloat16": r"mma\.sync\S*\.bf16", "tf32": r"mma\.sync\S*\.tf32"},
    r"mma\.sync",
    r"\b(atom|red)\.|\b(div|rem)\.[su]64",
)
AMD = Spelling(
    r"global_load_dwordx4",
    r"global_store_dwordx4",
    r"ds_bpermute",
    {"half": r"v_mfma_f32_16x16x16f16", "bfloat16": r"v_mfma_f32_16x16x16bf16", "tf32": r"v_mfma_f32_16x16x4f32"},
    r"v_mfma",
    r"_atomic_",
)
WITHOUT_MATRIX_UNIT = {"gfx1030"}

# Half of the most that a thread can have, so that at least two blocks share a processor.
MAX_REGISTERS = 128


def run(command: list[str]) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(command)}\n{result.stdout}")
    return result.stdout


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    if not found:
        sys.exit(f"the compiler's output has no {pattern!r}")
    return int(found[1])


def compile_nvidia(architecture: str, flags: list[str], folder: Path) -> dict[str, Kernel]:
    ptx = folder / "kernels.ptx"
    options = ["--extended-lambda", "--expt-relaxed-constexpr", "--Werror=all-warnings", f"-arch={architecture}"]
    run(["nvcc", *flags, *options, "-ptx", str(SOURCE), "-o", str(ptx)])
    report = run(["ptxas", "-v", f"-arch={architecture}", str(ptx), "-o", str(folder / "kernels.cubin")])
    usage = {part.split("'")[0]: part for part in report.split("Compiling entry function '")[1:]}
    kernels = {}
    for code in ptx.read_text().split(".entry ")[1:]:
        name = code.split("(")[0]
        stack = number(r"(\d+) bytes stack frame", usage[name])
        kernels[name] = Kernel(code, number(r"Used (\d+) registers", usage[name]), stack)
    return kernels


def compile_amd(architecture: str, flags: list[str], folder: Path) -> dict[str, Kernel]:
    assembly = folder / "kernels.s"
    options = ["-O3", f"--offload-arch={architecture}", "--cuda-device-only", "-S", "-x", "hip"]
    run(["hipcc", *flags, *options, str(SOURCE), "-o", str(assembly)])
    return {
        code.split()[0]: Kernel(code, number(r"; NumVgprs: (\d+)", code), number(r"; ScratchSize: (\d+)", code))
        for code in assembly.read_text().split("; -- Begin function ")[1:]
    }


def faults_of(label: str, kernel: Kernel, spelling: Spelling, has_matrix_unit: bool) -> list[str]:
    wanted = {"16-byte loads": spelling.wide_load} if label in FORMULAS else {}
    unwanted = {"an atomic or a 64-bit division": spelling.forbidden}
    if label in ("scaled add", "softmax", "layer norm"):
        wanted["16-byte stores"] = spelling.wide_store
    if label != "scaled add":
        wanted["shuffles"] = spelling.shuffle
    if label in WARP_SUMS and has_matrix_unit:
        wanted["its matrix instruction"] = spelling.matrix[label]
    else:
        unwanted["a matrix instruction"] = spelling.any_matrix

    faults = [f"lacks {what}" for what, pattern in wanted.items() if not re.search(pattern, kernel.code)]
    faults += [f"has {what}" for what, pattern in unwanted.items() if re.search(pattern, kernel.code)]
    if kernel.spilled_bytes:
        faults.append(f"keeps {kernel.spilled_bytes} bytes in local memory")
    if kernel.registers > MAX_REGISTERS:
        faults.append(f"uses over {MAX_REGISTERS} registers")
    return faults


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    architecture, flags = sys.argv[1], ["-std=c++20", f"-I{ROOT}", *sys.argv[2:]]
    compile_for, spelling = (compile_nvidia, NVIDIA) if architecture.startswith("sm_") else (compile_amd, AMD)
    with tempfile.TemporaryDirectory() as folder:
        kernels = compile_for(architecture, flags, Path(folder))

    failed = False
    wanted = [(label, body, pattern) for label, pattern in FORMULAS.items() for body in ("program_body", "row_body")]
    for label, body, pattern in wanted + [(label, "", pattern) for label, pattern in WARP_SUMS.items()]:
        matches = [kernel for name, kernel in kernels.items() if body in name and re.search(pattern, name)]
        if len(matches) != 1:
            sys.exit(f"{architecture}: {len(matches)} kernels match {label}")
        faults = faults_of(label, matches[0], spelling, architecture not in WITHOUT_MATRIX_UNIT)
        print(f"{architecture:8} {label:14} {body:13} {matches[0].registers:3} registers  {', '.join(faults) or 'ok'}")
        failed = failed or bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
