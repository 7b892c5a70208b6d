"""Do the trials that a store lacks, on this machine or on Dask, and keep each as it ends."""

from __future__ import annotations

import contextvars
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol

from quboard.core.clock import Clock
from quboard.errors import QuboardError, counted
from quboard.runtime import events
from quboard.runtime.tasks import cluster_failed, scheduler_gone
from quboard.studies.bench.store import CLAIM_SECONDS, Store
from quboard.studies.bench.trial import Done, Trial, perform

_POLL_SECONDS = 0.25


class Place(Protocol):
    """Where trials are done."""

    def slots(self) -> int:
        """How many trials it can do at once."""

    def submit(self, trial: Trial) -> Any:
        """Start a trial, and give its future."""

    def outcome(self, trial: Trial, future: Any) -> Done | None:
        """What came of a future that is done."""

    def stop(self, futures: Sequence[Any]) -> None:
        """Call off these futures."""


class ThisMachine:
    """Threads that each wait for one trial's worker."""

    def __init__(self, slots: int) -> None:
        self._slots, self._pool, self._cancel = slots, ThreadPoolExecutor(slots), threading.Event()

    def slots(self) -> int:
        return self._slots

    def submit(self, trial: Trial) -> Any:
        # A run's own progress would displace the study's.
        with events.listening(lambda _: None, events.Progress):
            return self._pool.submit(contextvars.copy_context().run, perform, trial, self._cancel)

    def outcome(self, trial: Trial, future: Any) -> Done | None:
        return None if future.cancelled() else future.result()

    def stop(self, futures: Sequence[Any]) -> None:
        self._cancel.set()
        self._pool.shutdown(cancel_futures=True)


class Cluster:
    """A Dask cluster. The scheduler gives a dead worker's trials to another."""

    def __init__(self, client: Any, most: int | None) -> None:
        self._client, self._most = client, most

    def slots(self) -> int:
        try:
            threads = sum(self._client.nthreads().values())
        except Exception:
            raise scheduler_gone() from None
        return max(1, min(threads, self._most or threads))

    def submit(self, trial: Trial) -> Any:
        # Inside a partial, Dask does not take the trial apart to look for futures.
        return self._client.submit(partial(perform, trial), pure=False)

    def outcome(self, trial: Trial, future: Any) -> Done | None:
        import distributed

        try:
            done: Done | None = future.result()
        except distributed.KilledWorker:
            detail = "Each Dask worker that was given this run died."
            return Done(trial.record(status="failed", stop="failed", detail=detail))
        except CancelledError:
            raise scheduler_gone() from None
        except QuboardError:
            raise
        except Exception as error:
            raise cluster_failed(error) from error
        return done

    def stop(self, futures: Sequence[Any]) -> None:
        for future in futures:
            future.release()


class Dispatcher:
    """The trials that are waiting, running here, or claimed by another command."""

    def __init__(
        self, trials: Sequence[Trial], store: Store, place: Place, on_end: Callable[[bool], None]
    ) -> None:
        """``on_end`` is called for each trial once it is stored, with whether it ran here."""
        self._store, self._place, self._on_end = store, place, on_end
        self._waiting, self._elsewhere = deque(trials), list[Trial]()
        self._running: dict[Any, Trial] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._renewal = Clock(CLAIM_SECONDS / 6)

    def complete(self) -> None:
        """Return once every trial is in the store."""
        try:
            self._advance([])
            while self._waiting or self._running or self._elsewhere:
                self._advance(self._next_ended())
        except KeyboardInterrupt:
            self._keep_what_has_ended()
            raise
        finally:
            self._place.stop(list(self._running))
            self._store.drop_claims()

    def _next_ended(self) -> list[Any]:
        try:
            ended = [self._ended.get(timeout=_POLL_SECONDS)]
        except queue.Empty:
            # The other command may have finished them by now, or died.
            self._waiting.extend(self._elsewhere)
            self._elsewhere.clear()
            return []
        return ended + [self._ended.get() for _ in range(self._ended.qsize())]

    def _advance(self, ended: list[Any]) -> None:
        """Keep the trials that have ended and claim the next, in one write to the disk."""
        outcomes = [self._place.outcome(self._running[future], future) for future in ended]
        free = self._place.slots() - len(self._running) + len(ended)
        with self._store.transaction():
            for done in filter(None, outcomes):
                self._store.add(done)
            claimed = self._claim(free)
        if not self._renewal.left:
            self._store.renew_claims()
            self._store.flush()
            self._renewal = Clock(self._renewal.limit)
        for future in ended:
            del self._running[future]
            self._on_end(True)
        for trial in claimed:
            future = self._place.submit(trial)
            self._running[future] = trial
            future.add_done_callback(self._ended.put)

    def _claim(self, most: int) -> list[Trial]:
        claimed: list[Trial] = []
        while self._waiting and len(claimed) < most:
            trial = self._waiting.popleft()
            if self._store.status(trial.key):
                self._on_end(False)
            elif self._store.claim(trial.key):
                claimed.append(trial)
            else:
                self._elsewhere.append(trial)
        return claimed

    def _keep_what_has_ended(self) -> None:
        for future, trial in self._running.items():
            done = self._place.outcome(trial, future) if future.done() else None
            # A batch system signals the workers too, and that is no failure of the solver's.
            if done is not None and done.record.status != "failed":
                self._store.add(done)
                self._on_end(True)


class Countdown:
    """Counts the runs of a study as they reach the store, and shows the progress."""

    def __init__(self, total: int) -> None:
        self.total, self.stored, self.done_here = total, 0, 0
        self._show()

    def count(self, ran_here: bool) -> None:
        self.stored += 1
        self.done_here += ran_here
        self._show()

    def _show(self) -> None:
        text = f"{counted(self.total - self.stored, 'run')} left"
        events.emit(events.Progress(text, self.stored, self.total))
