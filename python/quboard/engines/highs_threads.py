"""HiGHS's one pool of threads, which every HiGHS model in a process shares."""

from __future__ import annotations

import highspy

_pool_size: int | None = None


def use_threads(threads: int | None) -> None:
    """Drop a pool of another size, since HiGHS would refuse to run. None takes any pool."""
    global _pool_size
    if threads is not None and threads != _pool_size:
        highspy.Highs.resetGlobalScheduler(True)
        _pool_size = threads
