"""The paid jobs that a command may send. It is kept in the caller, and a worker asks for each."""

from __future__ import annotations

import threading
from typing import Any

from quboard import limits
from quboard.errors import SolverError, counted


class UnexpectedJob(SolverError):
    """A run that was not known to cost money was stopped as it tried to send a job."""


class Budget:
    """The most jobs that its runs may send together, or with None, all that they plan."""

    def __init__(self, most: int | None) -> None:
        self.most, self.spent, self._lock = most, 0, threading.Lock()

    @classmethod
    def of(cls, given: Any) -> Budget | None:
        """The budget that a user's ``paid_jobs`` sets, if it is given."""
        if given is None or isinstance(given, Budget):
            return given
        return cls(limits.whole_number("--paid-jobs", given, 0, limits.SEED))

    def spend(self, jobs: int) -> str | None:
        """Count jobs that are about to leave, or give the reason why they may not."""
        with self._lock:
            if self.most is not None and self.spent + jobs > self.most:
                return (
                    f"needs more than {counted(self.most, 'paid job')}, and no more were sent. "
                    "Allow more with --paid-jobs N."
                )
            self.spent += jobs
            return None

    def __reduce__(self) -> tuple[type[Budget], tuple[int]]:
        # A copy in another process would spend the same money again.
        return Budget, (0,)
