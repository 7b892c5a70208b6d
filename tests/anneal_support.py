"""Run one of the annealer's searches, and collect what it finds."""

from types import SimpleNamespace

from quboard.core.incumbent import Incumbent
from quboard.engines.anneal.anytime import Effort, stop_at


def searched(minimise, subject, *, target=None, on_improvement=lambda point, value: None, **effort):
    best = Incumbent(on_change=lambda: on_improvement(best.answer.point, best.value))
    if target is not None:
        stop_at(best, target)
    minimise(subject, best, Effort(**effort))
    point, method = best.answer or (None, "")
    return SimpleNamespace(point=point, value=best.value, method=method)
