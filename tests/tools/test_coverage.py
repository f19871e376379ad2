"""Coverage beside Verilator's, and as genhtml and a browser read it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import unittest
from collections import Counter
from functools import cache
from html import unescape
from pathlib import Path

from prepare import find_tool
from user_case import UserCase, require

RISCV = Path(__file__).resolve().parents[2] / "bench/designs/riscv"
CORE_BENCH = """`timescale 1ns/1ps
module tb;
  reg clk = 0, reset = 1;
  picorv32_firmware_bench core(clk, reset, 32'h1234567, , , );
  initial begin
    $readmemh("firmware.hex", core.memory.ram);
    repeat (8) #1 clk = !clk;
    #1 reset = 0;
    repeat (6000) #1 clk = !clk;
    #1 $finish;
  end
endmodule
"""

BENCH = """module tb;
  bit [7:0] n;
  initial begin
    n = $urandom % 200;
    if (n == 77)
      $display("rare <script>document.title = 'ran'</script>");
    if (n == 222)
      $display("never");
  end
endmodule
"""

# It follows the first hole's link, opens the line of the rare branch, and follows that to its replay.
VISITOR = """<iframe src=page.html width=900 height=500></iframe><pre id=seen></pre><script>
onload = () => {
  const page = frames[0].document, seen = {title: page.title, scripts: page.scripts.length};
  const shown = (element) => element.checkVisibility();
  seen.headings = [...page.querySelectorAll("h2")].map((heading) => heading.textContent);
  seen.dead = [...page.links].filter((link) => !page.getElementById(link.hash.slice(1))).length;
  [...page.querySelectorAll("details a")].find(shown).click();
  const hole = page.querySelector(":target");
  seen.hole = hole.cells[1].textContent.trim();
  const rare = page.getElementById("f0l5"), link = [...rare.querySelectorAll("a")].find(
    (each) => each.previousSibling.textContent.includes(" if in "));
  seen.shades = [hole, rare].map((row) => frames[0].getComputedStyle(row).backgroundColor);
  seen.folded = !shown(link);
  rare.querySelector("summary").click();
  seen.unfolded = shown(link);
  link.click();
  seen.command = page.querySelector(":target code").textContent;
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>"""


def counts_in(data):
    counts = Counter()
    for key, count in re.findall(r"^C '(.*)' (\d+)$", data.read_text(), re.MULTILINE):
        fields = dict(field.split("\x02") for field in key.split("\x01")[1:])
        if fields["f"].endswith("picorv32.v"):
            counts[fields["t"], int(fields["l"]), fields["o"]] += int(count)
    return counts


def is_miscounted(name):
    return name.startswith("dbg_ascii_state[") and int(re.search(r"\d+", name)[0]) >= 32


@cache
def clocked_lines(text):
    blocks = re.finditer(r"^\talways @\(posedge clk\) begin$.*?^\tend$", text, re.MULTILINE | re.DOTALL)
    return {line + 1 for block in blocks for line in range(*(text.count("\n", 0, at) for at in block.span()))}


class CoverageTest(UserCase):
    def tool(self, *words, **options):
        command = [str(word) for word in words]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False, **options
        )
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])
        return done.stdout

    def test_a_core_counts_as_on_verilator(self):
        verilator = find_tool("verilator")
        if verilator is None or self.tool(verilator, "--version").split()[1] < "5.040":
            self.skipTest("it needs a Verilator that counts rises and falls apart")
        core = require("pythondata-cpu-picorv32==1.0.post218") / "pythondata_cpu_picorv32/verilog/picorv32.v"
        shutil.copy(RISCV / "firmware.hex", self.folder)
        sources = [self.write("tb.sv", CORE_BENCH), core, RISCV / "picorv32_firmware_bench.sv"]
        sources += [RISCV / "firmware_memory.v", "--top", "tb"]
        self.verilane("sim", *sources, "--backend", "interp", "--coverage", "ours.dat")
        options = ["--binary", "--coverage-line", "--coverage-toggle", "--x-assign", 0, "-Wno-fatal"]
        options += ["-MAKEFLAGS", "CXX=c++ LINK=c++ AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0"]
        self.tool(
            verilator,
            *options,
            *sources,
            env={**os.environ, "PATH": f"{os.environ['PATH']}:{verilator.parent}"},
        )
        self.tool("obj_dir/Vtb")
        ours, theirs = counts_in(self.folder / "ours.dat"), counts_in(self.folder / "coverage.dat")

        # Verilator adds the changes of a wide signal's lower words to its higher bits, which here stay 0.
        def toggles(counts):
            return {
                point: n
                for point, n in counts.items()
                if point[0] == "toggle" and not is_miscounted(point[2])
            }

        self.assertEqual(toggles(ours), toggles(theirs))
        self.assertGreater(len(toggles(ours)), 4000)
        self.assertEqual(ours["toggle", 1184, "dbg_ascii_state[100]:0->1"], 0)

        code = {point: n for point, n in ours.items() if point[0] != "toggle"}
        self.assertEqual(
            {point: n > 0 for point, n in code.items()}, {point: theirs[point] > 0 for point in code}
        )
        clocked = {point: n for point, n in code.items() if point[1] in clocked_lines(core.read_text())}
        self.assertEqual(clocked, {point: theirs[point] for point in clocked})
        self.assertGreater(len(clocked), 150)

    def test_a_point_on_more_lines_than_the_limit_is_refused(self):
        for lines in ("3-73333333", "1-1048576,1048580", "18446744073709551615"):
            point = f"\1f\2m.sv\1l\x025\1page\2v_line/m\1S\2{lines}"
            damaged = self.write("damaged.dat", f"# SystemC::Coverage-3\nC '{point}' 8\n")
            self.assertIn("[too-large]", self.verilane("merge", damaged, "--lcov", "a.info", status=2).stderr)
            self.assertFalse((self.folder / "a.info").exists())

    @unittest.skipUnless(shutil.which("genhtml"), "it needs lcov")
    def test_genhtml_reads_the_lines_and_branches(self):
        self.verilane("sim", self.write("tb.sv", BENCH), "--seeds", 2000, "--lcov", "lines.info")
        said = self.tool("genhtml", "--branch-coverage", "-o", "pages", "lines.info")
        self.assertIn("(5 of 6 lines)", said)
        self.assertIn("(3 of 4 branches)", said)

    @unittest.skipUnless(shutil.which("chromium"), "it needs Chromium")
    def test_the_page_leads_from_a_hole_to_its_line_and_from_a_point_to_its_replay(self):
        self.verilane("sim", self.write("tb.sv", BENCH), "--seeds", 2000, "--coverage", "page.html")
        visitor = self.folder / self.write("visitor.html", VISITOR)
        options = [
            "--headless",
            "--no-sandbox",
            "--allow-file-access-from-files",
            "--disable-background-networking",
        ]
        shown = self.tool(
            "chromium", *options, f"--user-data-dir={self.folder}/user", "--dump-dom", visitor.as_uri()
        )
        seen = json.loads(unescape(re.search(r'<pre id="seen">(.*?)</pre>', shown)[1]))
        self.assertEqual((seen["title"], seen["scripts"], seen["dead"]), ("Coverage of tb", 0, 0))
        self.assertEqual(seen["headings"][:3], ["Holes", "By module", "By instance"])
        self.assertEqual(seen["hole"], "if (n == 222)")
        self.assertNotEqual(*seen["shades"])
        self.assertTrue(seen["folded"] and seen["unfolded"])
        self.assertIn("rare <script>", self.verilane(*shlex.split(seen["command"])[1:]).stdout)


if __name__ == "__main__":
    unittest.main()
