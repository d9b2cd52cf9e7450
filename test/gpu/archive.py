"""Runs the archive's script on stand-in programs that pass, fail, skip, hang or are missing."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

RUN = Path(__file__).resolve().parents[2] / "scripts" / "gpu-run"
# It prints its time limit, and makes `timeout` act as if that had passed, so no test depends on the machine's load.
HANG = "tr '\\0' ' ' </proc/$PPID/cmdline; kill -ALRM $PPID; exec sleep 60"


class Archive(unittest.TestCase):
    def setUp(self):
        self.top = Path(tempfile.mkdtemp(suffix=" archive"))
        self.addCleanup(shutil.rmtree, self.top)
        (self.top / "bin").mkdir()
        shutil.copy(RUN, self.top / "run")
        (self.top / "vendor").write_text("cuda\n")
        (self.top / "build.txt").write_text("")
        (self.top / "tests.txt").write_text("test_gpu_kernels_cuda test/a.cpp\ntest_gpu_kernels_cuda test/b.cpp\n")
        self.program("gpu_benchmark_cuda", "echo '| dot | cuBLAS 1.0 |'")
        self.program("test_gpu_kernels_cuda", 'echo "$1"')
        self.program("python3", "exit 1")
        self.program("gpu_workloads_cuda", 'echo "$@"')
        for name in ["formula_cuda", "warp_sums_cuda", "char_transformer_cuda", "compute-sanitizer", "gpu_variant_a"]:
            self.program(name, "true")

    def program(self, name, body):
        path = self.top / "bin" / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def run_all(self, status):
        settings = {"PATH": f"{self.top}/bin:{os.environ['PATH']}", "ETL_LIKE_GPU_SECONDS": "1000"}
        done = subprocess.run(["./run", "out"], cwd=self.top, env=settings, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return (self.top / "out" / "summary.txt").read_text() + done.stderr

    def test_the_parts_run_in_order_with_a_process_for_each_file(self):
        summary = self.run_all(0)
        places = [summary.index(part) for part in ["workloads", "benchmark", "test/a.cpp", "memcheck", "gpu_variant_a"]]
        self.assertEqual(places, sorted(places))
        self.assertIn("==== test/b.cpp\n--source-file=*/test/b.cpp\n", (self.top / "out" / "tests.log").read_text())

    def test_the_workloads_get_pytorchs_times_even_if_it_fails_part_way(self):
        self.program("python3", 'case "$*" in *find_spec*) echo yes;; *workloads.py) echo MiniLM; exit 1;; esac')
        self.program("gpu_workloads_cuda", 'cat "$3"')
        self.assertRegex(self.run_all(1), r"FAILED .* PyTorch's workloads")
        self.assertEqual((self.top / "out" / "workloads.md").read_text(), "MiniLM\n")

    def test_the_workloads_go_on_after_a_fault(self):
        self.program("gpu_workloads_cuda", r'[ $1 = 0 ] && printf "| Name\n|--\n| a\n| b\n" && exit 3; echo from $1')
        self.assertRegex(self.run_all(1), r"FAILED .* workloads")
        self.assertTrue((self.top / "out" / "workloads.md").read_text().endswith("| b\nfrom 2\n"))

    def test_a_driver_error_is_quoted_and_fails(self):
        self.program("gpu_benchmark_cuda", "echo 'the driver is too old' >&2; exit 77")
        summary = self.run_all(1)
        self.assertIn("the driver is too old", summary)
        self.assertNotIn("passed", summary)

    def test_a_fault_a_skip_or_a_hang_fails_but_hides_nothing_after_it(self):
        for trouble, word in [("kill -ABRT $$", "FAILED"), ("exit 77", "NOT RUN"), (HANG, "STOPPED")]:
            self.program("test_gpu_kernels_cuda", f'case "$1" in *a.cpp) {trouble};; esac')
            summary = self.run_all(1)
            self.assertRegex(summary, rf"{word} .* test/a.cpp")
            self.assertRegex(summary, r"passed .* gpu_variant_a")

    def test_a_sanitizer_that_cannot_attach_is_tried_once(self):
        self.program("compute-sanitizer", "exit 77")
        summary = self.run_all(1)
        self.assertRegex(summary, r"NOT RUN .* the sanitizers' start")
        self.assertNotIn("memcheck", summary)

    def test_a_variant_that_hangs_leaves_time_for_the_next(self):
        self.program("gpu_variant_a", HANG)
        self.program("gpu_variant_b", "true")
        self.assertRegex(self.run_all(1), r"passed .* gpu_variant_b")
        self.assertRegex((self.top / "out" / "tuning.md").read_text(), r"--kill-after 3 (4\d\d|500) env .*variant_a")

    def test_a_missing_program_or_peer_fails(self):
        (self.top / "bin" / "char_transformer_cuda").unlink()
        self.program("gpu_benchmark_cuda", "true")
        summary = self.run_all(1)
        self.assertRegex(summary, r"NOT RUN .* sample char_transformer")
        self.assertRegex(summary, r"NOT RUN .* cuBLAS")


if __name__ == "__main__":
    unittest.main()
