"""A time limit that runs."""

from __future__ import annotations

import time


class Clock:
    """A time limit in seconds, running from now."""

    def __init__(self, limit: float = 0.0) -> None:
        self.limit, self._start = limit, time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return max(0.0, self.limit - self.spent)

    @property
    def deadline(self) -> float:
        """When the time is up, as a value of ``time.monotonic``."""
        return self._start + self.limit
