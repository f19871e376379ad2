"""What users wrote against release 0.1.0 still gives what it gave."""

import shutil
import subprocess
import sys


def test_a_program_that_uses_every_public_name_prints_the_same(root, tmp_path):
    folder = shutil.copytree(root / "tests/released", tmp_path / "released")
    printed = subprocess.check_output(
        [sys.executable, "programs/python_test_program.py"], cwd=folder, text=True
    )
    assert printed == (folder / "expected/python_user.txt").read_text()
