"""Run independent tasks on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import contextlib
import contextvars
import importlib.util
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from functools import partial
from typing import Any, NamedTuple, TypeVar

from quboard.core.clock import Clock
from quboard.core.solver import Settings
from quboard.errors import QuboardError, SolverError, SolverUnavailable, one_line
from quboard.runtime import process
from quboard.runtime.events import Started, emit, listening

T = TypeVar("T")

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 10


class _FinishedTask(NamedTuple):
    item: Any
    value: Any


@contextlib.contextmanager
def cluster(scheduler: Any) -> Iterator[Any]:
    """A Dask Client for a scheduler's address. A Client, or None for local work, stays as it is."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not importlib.util.find_spec("distributed"):
        raise SolverUnavailable('--scheduler needs Dask. Run: pip install "dask[distributed]"')
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SolverUnavailable(
            f"No Dask scheduler answers at {scheduler}. Check the address, or run: dask scheduler"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise SolverUnavailable(
                f"The cluster has no workers. Run: dask worker {scheduler}"
            ) from None
        yield client


class Workers:
    """This process's threads or a Dask cluster, for tasks that are made up as others finish.

    Dask runs the task of a worker that dies again, on another.
    """

    def __init__(self, executor: Executor, count: int, client: Any = None) -> None:
        self._executor, self._client = executor, client
        self.count = count
        """How many tasks keep them busy."""

    @property
    def is_alone(self) -> bool:
        """Whether the caller may as well do each task itself."""
        return self._client is None and self.count == 1

    def submit(self, task: Callable[[Any], T], item: Any) -> Future[T]:
        if self._client is None:
            return self._executor.submit(contextvars.copy_context().run, task, item)
        return self._executor.submit(task, item)

    def first_finished(
        self, futures: Iterable[Future[T]], seconds: float
    ) -> tuple[Future[T], T] | None:
        """A task that has finished within the seconds, and its value."""
        for future in wait(futures, seconds, FIRST_COMPLETED).done:
            try:
                return future, future.result()
            except CancelledError:
                raise scheduler_gone() from None
            except Exception as error:
                if self._client is None or isinstance(error, QuboardError):
                    raise
                raise cluster_failed(error) from None
        return None


@contextlib.contextmanager
def workers(cores: int, scheduler: str | None = None) -> Iterator[Workers]:
    """So many threads, or the workers of the Dask scheduler at this address."""
    with cluster(scheduler) as client:
        if client is None:
            with ThreadPoolExecutor(cores) as pool:
                yield Workers(pool, cores)
        else:
            # Twice its threads, so that none waits for a round trip.
            count = 2 * sum(client.nthreads().values())
            yield Workers(client.get_executor(pure=False), count, client)


def scheduler_gone() -> SolverError:
    return SolverError("The Dask scheduler went away. Start it and run the command again.")


def cluster_failed(error: Exception) -> SolverError:
    return SolverError(
        f"The Dask cluster failed with {type(error).__name__}: {one_line(error, 150)}. "
        "Check that every worker has this version of Quboard."
    )


def run_tasks(
    task: Callable[[Any], Any],
    items: Sequence[Any],
    on_result: Callable[[Any, Any], None],
    settings: Settings,
    client: Any = None,
    prepare: Callable[[], object] = lambda: None,
) -> float:
    """Call ``on_result(item, task(item))`` as tasks finish, until the time limit.

    Returns the seconds spent, less what ``prepare`` took to load or compile.
    """
    if client is not None:
        return _on_cluster(task, items, on_result, settings.time_limit, client)
    job = partial(_on_threads, task, items, settings.cores, prepare)
    with listening(lambda finished: on_result(*finished), _FinishedTask):
        return process.run(job, settings.time_limit).seconds


def run_launchers(
    task: Callable[..., Any],
    items: Sequence[Any],
    on_result: Callable[[Any, Any], None],
    settings: Settings,
    client: Any = None,
) -> None:
    """As ``run_tasks``, for tasks that each start a worker of their own and only wait for it.

    Here a task is called as ``task(item, cancel=event)``, and must end soon once that is set.
    """
    if client is not None:
        _on_cluster(task, items, on_result, settings.time_limit, client)
        return
    cancel, pool = threading.Event(), ThreadPoolExecutor(settings.cores)
    try:
        futures = {
            pool.submit(contextvars.copy_context().run, task, item, cancel=cancel): item
            for item in items
        }
        with contextlib.suppress(TimeoutError):
            for future in as_completed(futures, settings.time_limit):
                on_result(futures[future], future.result())
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)


def _on_threads(
    task: Callable[[Any], Any], items: Sequence[Any], cores: int, prepare: Callable[[], object]
) -> None:
    prepare()
    emit(Started())
    pool = ThreadPoolExecutor(cores)
    try:
        futures = {pool.submit(contextvars.copy_context().run, task, item): item for item in items}
        for future in as_completed(futures):
            emit(_FinishedTask(futures[future], future.result()))
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(
    task: Callable[[Any], Any],
    items: Sequence[Any],
    on_result: Callable[[Any, Any], None],
    limit: float,
    client: Any,
) -> float:
    import distributed

    clock = Clock(limit)
    waiting = dict(zip(client.map(task, items, pure=False), items, strict=True))
    try:
        for future, value in distributed.as_completed(
            list(waiting), loop=client.loop, with_results=True, timeout=limit
        ):
            if future.cancelled():
                raise scheduler_gone()
            on_result(waiting.pop(future), value)
    except TimeoutError:
        pass
    except QuboardError:
        raise
    except Exception as error:
        raise cluster_failed(error) from None
    finally:
        for future in waiting:
            future.release()
    return clock.spent
