import subprocess
import sys

HELPER = "from ripplerank.engine.jit import inlined\n@inlined\ndef step(x):\n    return x + {}\n"
USER = """
import sys
import numpy as np
from helper import step
from ripplerank.engine.jit import kernel

@kernel
def steps(x):
    return np.full(2, step(x))

print(steps(1)[0], sum(steps.stats.cache_hits.values()), "scipy.linalg" in sys.modules)
"""


def test_a_kernel_is_reused_cheaply_until_a_helper_in_another_file_changes(tmp_path):
    def run(size):
        (tmp_path / "helper.py").write_text(HELPER.format(size))
        command = [sys.executable, "-B", tmp_path / "user.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    (tmp_path / "user.py").write_text(USER)
    assert run(1)[:2] == ["2", "0"]
    assert run(1) == ["2", "1", "False"]
    assert run(5)[:2] == ["6", "0"]
