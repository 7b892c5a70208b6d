"""A time limit that runs, and that stands still while a solver is being compiled."""

from __future__ import annotations

import time

_excluded_seconds = 0.0


def exclude(seconds: float) -> None:
    """Take seconds that have just passed off every clock of this process."""
    global _excluded_seconds
    _excluded_seconds += seconds


class Clock:
    """A time limit in seconds, running from now."""

    def __init__(self, limit: float = 0.0) -> None:
        self.limit, self._start, self._excluded_before = limit, time.monotonic(), _excluded_seconds

    @property
    def excluded(self) -> float:
        """The seconds since the start that do not count."""
        return _excluded_seconds - self._excluded_before

    @property
    def spent(self) -> float:
        return max(0.0, time.monotonic() - self._start - self.excluded)

    @property
    def left(self) -> float:
        return max(0.0, self.limit - self.spent)

    @property
    def deadline(self) -> float:
        """When the time is up, as a value of ``time.monotonic``."""
        return self._start + self.limit + self.excluded
