"""Start again with a sampler that turns out to cost money.

A user's own sampler is taken to be free until it tries to send a job. That job is held back, and
the work begins again under the rules for paid solvers.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec, TypeVar

from quboard.core.solver import Solver
from quboard.engines.registry import PAID_READS
from quboard.runtime.budget import UnexpectedJob

P = ParamSpec("P")
T = TypeVar("T")


class FoundPaid(UnexpectedJob):
    """The same, where the run has leave to pay. ``solver`` is what to start again with."""

    solver: Solver


def as_paid(solver: Solver) -> Solver:
    return replace(solver, paid=True, reads=solver.reads or PAID_READS)


def again_if_paid(study: Callable[P, T]) -> Callable[P, T]:
    """Decorate a study that plans by whether its argument ``solver`` costs money."""

    @functools.wraps(study)
    def planned(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return study(*arguments, **keywords)
        except FoundPaid as found:
            call = inspect.signature(study).bind(*arguments, **keywords)
            call.arguments["solver"] = found.solver
        return study(*call.args, **call.kwargs)

    return planned
