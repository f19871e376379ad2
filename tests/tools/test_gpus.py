"""GPUs, drivers and toolkits unlike ours. The driver is a mock, and NVRTC is real."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

from user_case import SKIPPED, UserCase, require

JOB = ["top.v", "--random", "--lanes", 64, "--cycles", 2]


def old_nvrtc():
    (library,) = require("nvidia-cuda-nvrtc-cu11==11.8.89").glob("**/libnvrtc.so.11.2")
    return library


class Gpus(UserCase):
    def setUp(self):
        super().setUp()
        self.write(
            "top.v",
            "module top(input clk, input [3:0] a, output reg [3:0] q);\n"
            "always @(posedge clk) q <= a; endmodule",
        )
        driver = Path(__file__).with_name("data") / "driver.c"
        subprocess.run(["cc", "-shared", "-fPIC", driver, "-o", self.folder / "libcuda.so.1"], check=True)

    def on(self, machine, *words, status=0):
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(self.folder), **machine):
            return self.verilane(*words, status=status)

    def with_empty(self, folder, variables, *words):
        """Runs verilane where an empty file system that cannot run code hides that folder."""
        mount = 'mount -t tmpfs -o noexec,mode=755 none "$0" && exec "$@"'

        def run_there(*words):
            command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder, *map(str, words)]
            return subprocess.run(
                command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
            )

        if run_there("true").returncode != 0:
            self.skipTest("a file system cannot be mounted here")
        return run_there(os.environ["VERILANE_PROGRAM"], *words)

    def image_for(self, **machine):
        self.assertIn(
            "a mock [gpu-failed]", self.on(machine, "run", *JOB, "--backend", "cuda", status=3).stderr
        )
        return (self.folder / "image").read_text(errors="replace")

    def test_a_gpu_that_cannot_be_used_is_left_out_with_its_reason(self):
        absent = {"VERILANE_IVERILOG": "absent", "VERILANE_VERILATOR": "absent"}  # They would only take time.
        for machine, reason in (
            ({"GPU": "61"}, "compute capability 6.1"),
            ({"DRIVER": "10020"}, "the driver is for CUDA 10.2"),
            ({"BUSY": "1"}, "busy"),
            ({"VERILANE_NVRTC": "absent.so"}, "NVRTC could not be loaded"),
            ({"VERILANE_NVRTC": str(self.folder / "top.v")}, "NVRTC could not be loaded"),
        ):
            self.assertRegex(self.on(machine, "doctor").stdout, f"cuda +no: .*{reason}")
            self.assertNotIn("cuda", self.on(machine | absent, "check", *JOB).stdout)
            self.assertIn(reason, self.on(machine, "run", *JOB, "--backend", "cuda", status=3).stderr)

    def test_a_gpu_that_is_newer_than_nvrtc_gets_ptx(self):
        self.assertTrue(self.image_for(GPU="80").startswith("\x7fELF"))
        self.assertIn(".entry vl_run", self.image_for(GPU="990"))

    def test_the_builtins_are_found_beside_nvrtc(self):
        library = old_nvrtc()
        # PyPI's build has a run path to its own folder, which a toolkit's lacks.
        (self.folder / "lib").mkdir()
        bare = self.folder / "lib" / library.name
        bare.write_bytes(library.read_bytes().replace(b"$ORIGIN:\0", b"/absent:\0"))
        (self.folder / "lib/libnvrtc-builtins.so.11.8").symlink_to(
            library.with_name("libnvrtc-builtins.so.11.8")
        )
        self.assertIn(".target sm_90", self.image_for(GPU="120", VERILANE_NVRTC=str(bare)))

    def test_nvrtc_11_is_found_by_its_own_name(self):
        toolkit = Path("/usr/local/cuda").resolve()
        if not Path(shutil.which("nvcc") or "/").resolve().is_relative_to(toolkit):
            self.skipTest("the build's own toolkit cannot be hidden")
        (self.folder / "lib64").symlink_to(old_nvrtc().parent)
        machine = {"LD_LIBRARY_PATH": str(self.folder), "GPU": "120", "CUDA_HOME": "", "CUDA_PATH": ""}
        for variable in ("CUDA_HOME", "CUDA_PATH"):
            variables = machine | {variable: str(self.folder), "VERILANE_CACHE": variable}
            done = self.with_empty(toolkit, variables, "run", *JOB, "--backend", "cuda")
            self.assertIn("a mock [gpu-failed]", done.stderr)
            self.assertIn(".target sm_90", (self.folder / "image").read_text())

    def test_a_cache_that_cannot_run_code_says_so(self):
        (self.folder / "cache").mkdir()
        done = self.with_empty("cache", {"VERILANE_CACHE": "cache"}, "run", *JOB, "--backend", "portable")
        self.assertEqual(done.returncode, 3)
        self.assertRegex(done.stderr, "mounted noexec.*\nhelp: set VERILANE_CACHE")


if __name__ == "__main__":
    doctor = subprocess.run([os.environ["VERILANE_PROGRAM"], "doctor"], capture_output=True, text=True)
    if "without the CUDA toolkit" in doctor.stdout or not shutil.which("cc"):
        sys.exit(SKIPPED)
    unittest.main()
