"""The gate in a worker through which every job leaves for D-Wave's service.

Nothing about a sampler tells whether it costs money: it may be a factory, a subclass or a
composite, and it may connect late, in a thread. But all of them send through Ocean's cloud client.
So that client is wrapped as it is imported, and asks the worker's caller before each job.
"""

from __future__ import annotations

import contextlib
import functools
import logging
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from quboard.core.clock import Clock
from quboard.errors import SolverError
from quboard.runtime import leap_account
from quboard.runtime.events import Note, emit
from quboard.runtime.import_hooks import after_import

CANCEL_SECONDS = 6.0
"""How long the service may take to confirm a cancellation, or to finish a job that is running."""

Permit = Callable[[int], str | None]
"""Asks leave to send so many jobs. Gives the reason if they may not be sent."""

_permit: Permit | None = None
_is_paid = False
_sent: list[Any] = []
_tokens: set[str] = set()


@contextlib.contextmanager
def opened(permit: Permit, paid: bool) -> Iterator[None]:
    """Let the enclosed run's jobs pass as ``permit`` allows. Between runs, none passes."""
    global _permit, _is_paid
    _permit, _is_paid = permit, paid
    try:
        yield
    finally:
        _permit, _is_paid = None, False
        _sent.clear()


def is_paid_run() -> bool:
    """Whether the caller knows that the present run costs money."""
    return _is_paid


def without_tokens(text: str) -> str:
    for token in _tokens:
        text = text.replace(token, "***")
    return text


@contextlib.contextmanager
def following_jobs() -> Iterator[list[str]]:
    """Tell the ids of the jobs that the enclosed code sends, and cancel those that it leaves.

    The list that is given has the ids once the block has ended.
    """
    earlier, ids = len(_sent), list[str]()
    try:
        yield ids
    finally:
        futures, patience = _sent[earlier:], Clock(CANCEL_SECONDS)
        for future in futures:
            # A sampler that has closed its client can cancel nothing.
            with contextlib.suppress(Exception):
                future.cancel()
        for future in futures:
            has_ended = future.wait(patience.left)
            if future.id:
                ids.append(future.id)
                emit(Note(f"D-Wave problem id: {future.id}"))
            if not has_ended:
                emit(Note("D-Wave did not confirm a job's cancellation, so it may be charged."))


def _require_leave(jobs: int) -> None:
    permit = _permit
    if refusal := permit(jobs) if permit else "tried to send a job after its run had ended.":
        raise SolverError(refusal)


def _silence(package: ModuleType) -> None:
    """Ocean's debug log holds the token."""
    logging.getLogger(package.__name__).setLevel(logging.CRITICAL + 1)


def _wrap_client(module: ModuleType) -> None:
    client = module.Client
    from_config, submit = client.from_config.__func__, client._submit

    def from_safe_config(cls: type, *arguments: Any, **given: Any) -> Any:
        token = leap_account.token(*arguments[:2], **given)
        _tokens.add(token)
        return from_config(cls, *arguments, **given | {"token": token})

    @functools.wraps(submit)
    def submit_with_leave(self: Any, body: Any, future: Any) -> None:
        _tokens.add(self.config.token.strip())
        _require_leave(1)
        submit(self, body, future)
        _sent.append(future)

    client.from_config, client._submit = classmethod(from_safe_config), submit_with_leave


def _wrap_rest_interface(module: ModuleType) -> None:
    """The client's low-level interface, which no sampler of Ocean's own uses."""
    resource = module.Problems
    submit_one, submit_many = resource.submit_problem, resource.submit_problems

    @functools.wraps(submit_one)
    def one_with_leave(self: Any, *arguments: Any, **given: Any) -> Any:
        _require_leave(1)
        return submit_one(self, *arguments, **given)

    @functools.wraps(submit_many)
    def many_with_leave(self: Any, problems: list[Any]) -> Any:
        _require_leave(len(problems))
        return submit_many(self, problems)

    resource.submit_problem, resource.submit_problems = one_with_leave, many_with_leave


def install() -> None:
    """Wrap Ocean's client once anything imports it, which is too slow to do for every run."""
    after_import("dwave.cloud", _silence)
    after_import("dwave.cloud.client.base", _wrap_client)
    after_import("dwave.cloud.api.resources", _wrap_rest_interface)
