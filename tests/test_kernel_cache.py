"""The cache of compiled kernels: used when it is right, and passed over when it is not."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "sizes.py": "STEP = 1\n",
    "inner.py": """from quboard.engines.compiled import helper
from sizes import STEP
@helper
def advance(x):
    return x + STEP
""",
    "outer.py": """from quboard.engines.compiled import kernel
from inner import advance
@kernel
def twice(x):
    return advance(advance(x))
""",
}


@pytest.fixture
def call(tmp_path):
    """Gives the kernel's value in a new process, and whether it came from the cache."""
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)

    def in_new_process():
        code = "from outer import twice; print(twice(10), len(twice.stats.cache_hits))"
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        said = subprocess.check_output(
            [sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment
        )
        return tuple(map(int, said.split()))

    assert in_new_process() == (12, False)
    return in_new_process


def test_a_change_to_what_is_inlined_is_seen(call, tmp_path):
    assert call() == (12, True)
    (tmp_path / "inner.py").write_text(SOURCES["inner.py"].replace("x + STEP", "x - STEP"))
    assert call() == (8, False)
    (tmp_path / "sizes.py").write_text("STEP = 2\n")
    assert call() == (6, False)


def test_a_damaged_or_unwritable_cache_costs_only_time(call, tmp_path):
    (file,) = (tmp_path / "cache").rglob("*.nbc")
    content = file.read_bytes()
    middle = len(content) // 2
    file.write_bytes(content[:middle] + bytes(64) + content[middle + 64 :])
    assert [call(), call()] == [(12, False), (12, True)]
    file.unlink()
    # Not even root can read or write a folder as a file.
    file.mkdir()
    assert call() == (12, False)
