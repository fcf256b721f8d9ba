import subprocess
import sys

from unbraid.runtime.kernel import LOADS_QUICKLY

SCRIPT = """
import sys
import numpy as np
from unbraid.runtime.kernel import kernel

@kernel
def distinct_squares(values):
    return np.unique(values * values)

assert distinct_squares(np.array([3, -2, 2], np.int64)).tolist() == [4, 9]
print(len(distinct_squares.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""


def test_a_stored_kernel_runs_without_the_compiler_and_a_new_one_gets_it(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)

    runs = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert [run.split() for run in runs] == [["0", "True"], ["1", str(not LOADS_QUICKLY)]]
