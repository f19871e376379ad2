"""Benches that call C, or the shell."""

import subprocess
import unittest
from pathlib import Path

from user_case import UserCase

DATA = Path(__file__).with_name("data")

PRINTED = """410000065532 1.0 1.25
hello you
you 420000000007
300000000000000000 21
{}
{} 1
53
2
201 3 10 120
4 3 2
tb.left 1
tb.right 1
tb.left 2
"""

COUNTING = """module tb;
  import "DPI-C" {} function int next(int step);
  initial begin
    automatic int step = $urandom_range(9);
    if (next(step) != step + 1) $fatal(1, "wrong");
    $finish;
  end
endmodule
"""


class Dpi(UserCase):
    def test_each_type_passes_as_the_standard_says(self):
        sim = ["sim", DATA / "imports.sv", DATA / "imports.c"]
        for backend in ("interp", "portable"):
            done = self.verilane(*sim, "--backend", backend)
            self.assertEqual(done.stdout, PRINTED.format("1", "0110"))
            self.assertNotIn("warning", done.stderr)
        done = self.verilane(*sim, "--four-state", "-DFOUR", "--fst", "a.fst")
        self.assertEqual(done.stdout, PRINTED.format("z", "zx10"))

    def test_several_lanes_share_no_state_unless_told_to(self):
        self.write("pure.sv", COUNTING.format("pure"))
        self.write("impure.sv", COUNTING.format(""))
        self.write("next.c", "int next(int step) { return step + 1; }")
        for backend in ("interp", "portable"):
            done = self.verilane("sim", "pure.sv", "next.c", "--seeds", 40, "--backend", backend)
            self.assertIn("40 passed", done.stdout)
        impure = ["sim", "impure.sv", "next.c", "--seeds", 2]
        self.assertRegex(self.verilane(*impure, status=2).stderr, r"impure.sv:5: .*\[dpi-shared\]")
        self.verilane(*impure, "--lane", 1)
        self.assertIn("2 passed", self.verilane(*impure, "--allow-impure-dpi").stdout)

    def test_no_call_is_made_twice(self):
        self.write("impure.sv", COUNTING.format(""))
        self.write("next.c", "int next(int step) { static int calls; return step + ++calls; }")
        self.verilane("sim", "impure.sv", "next.c", "--vcd", "a.vcd")
        self.verilane("check", "impure.sv", "next.c", "--backends", "interp,portable")
        done = self.verilane(
            "sim", "impure.sv", "next.c", "--vcd", "a.vcd", "--backend", "portable", status=2
        )
        self.assertIn("--backend interp", done.stderr)

    def test_no_command_of_several_lanes_runs_twice(self):
        self.write(
            "tb.sv",
            """module tb; int q[$];
              initial begin $system("echo >> calls"); repeat (100000) q.push_back($urandom); $finish; end
            endmodule""",
        )
        sim = ["sim", "tb.sv", "--seeds", 3, "--allow-system"]
        for rerun in (["--vcd", "a.vcd"], ["--fst", "a.fst"], ["--coverage", "a.cov", "--max-failures", 1]):
            self.assertIn("would repeat the calls", self.verilane(*sim, *rerun, status=2).stderr)
        self.verilane(*sim, "--backend", "portable")  # Its queue outgrows the usual first heap.
        self.assertEqual((self.folder / "calls").read_text(), "\n" * 3)

    def test_objects_and_libraries_are_linked(self):
        self.write("tb.sv", COUNTING.format("pure"))
        self.write("next.c", "int next(int step) { return step + 1; }")
        for command in ("cc -fPIC -c next.c", "ar rc libnext.a next.o", "cc -shared next.o -o libshared.so"):
            subprocess.run(command.split(), cwd=self.folder, check=True)
        for file in ("next.o", "libnext.a", "libshared.so"):
            self.verilane("sim", "tb.sv", file)
        self.write("other.c", "int next(int); int other(void) { return next(0); }")
        self.verilane("sim", "tb.sv", "other.c", "-LDFLAGS", f"-L{self.folder} -lnext")

    def test_c_files_are_built_as_verilator_would(self):
        self.write("tb.sv", COUNTING.format("pure"))
        self.write("main.cpp", '#include "Vtb.h"\nint main() {}')
        self.write(
            "next.cpp", '#include "Vtb__Dpi.h"\n#include "more.h"\nint next(int a) { return a + B * C; }'
        )
        self.verilane("compile", "--for", "sim", "tb.sv", "-o", "tb.vlane")
        sim = ["sim", "tb.vlane", "main.cpp", "next.cpp", "-CFLAGS", "-DB=1 -O0"]
        self.write("more.h", "#define C 1")
        self.assertRegex(self.verilane(*sim).stderr, r"main.cpp: note: .*\[file-skipped\]")
        self.write("more.h", "#define C 2")
        self.verilane(*sim, status=1)
        self.write("more.h", "")
        self.assertIn("[dpi-build]", self.verilane(*sim, status=2).stderr)
        self.assertRegex(self.verilane("sim", "tb.sv", status=2).stderr, r"'next' \[dpi-missing\]")

    def test_a_file_is_c_unless_only_cpp_can_read_it_and_a_cpp_function_is_not_taken_for_c(self):
        self.write("tb.sv", COUNTING.format("pure"))
        body = "int next(int a) { return a + 1; }"
        for text in (f'// extern "C"\n{body}', f'extern "C" {body}'):
            self.verilane("sim", "tb.sv", self.write("next.c", text))
        said = self.verilane("sim", "tb.sv", self.write("next.cpp", body), status=2).stderr
        self.assertIn("is defined as a C++ function", said)

    def test_system_runs_only_if_it_is_allowed(self):
        call = '$display("%0d", $system("echo said; touch made; exit 3"))'
        self.write("tb.sv", f'module tb; initial begin $display("first"); {call}; end endmodule')
        for backend in ("interp", "portable"):
            self.assertIn(
                "--allow-system", self.verilane("sim", "tb.sv", "--backend", backend, status=2).stderr
            )
        self.verilane("sim", "tb.sv", "-f", self.write("list.f", "--allow-system"), status=2)
        self.assertFalse((self.folder / "made").exists())
        self.assertEqual(self.verilane("sim", "tb.sv", "--allow-system").stdout, "first\nsaid\n3\n")
        self.assertTrue((self.folder / "made").exists())


if __name__ == "__main__":
    unittest.main()
