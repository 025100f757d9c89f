import os
import subprocess
import sys

from support.requirements import ROOT


def test_fuzz_cases_pass_with_bounds_checking(tmp_path):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, ROOT / "test/support/fuzz.py", "0", "2000"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.stdout == "2000 cases passed\n", process.stderr
    assert "Compiling the detector" in process.stderr
