"""One job on a hybrid solver of Leap, which sells time by the second."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from quboard.core.clock import Clock
from quboard.engines.dwave.remote import LABEL, finished, require_time


def plan(sampler: Any, seconds: float) -> dict[str, Any]:
    """What a job of these seconds would buy."""
    return {"chip": sampler.solver.name, "jobs": 1, "estimated_access_seconds": seconds}


@contextlib.contextmanager
def sent(
    upload: Callable[[], Any], submit: Callable[..., Any], seconds: float, clock: Clock
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Upload a model and submit it. Gives the SampleSet, and the job's id and charge."""
    require_time(clock, seconds)
    uploaded = upload().result()
    require_time(clock, seconds)
    future = submit(uploaded, time_limit=seconds, label=LABEL)
    with finished(future, clock) as sampleset:
        charged = sampleset.info.get("charge_time", seconds * 1e6) / 1e6
        yield sampleset, {"problem_ids": [future.id], "access_seconds": charged}
