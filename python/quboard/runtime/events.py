"""What a job tells its caller while it runs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Started:
    """The solver is loaded, and the time limit runs from here."""

    at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Compiling:
    """The solver is being compiled, and the time limit waits for ``Compiled``."""


@dataclass(frozen=True)
class Compiled:
    """Compiling took this long, which counts as start-up."""

    seconds: float


@dataclass(frozen=True)
class Progress:
    """How far a job is. Only a terminal shows it."""

    text: str
    done: float = 0
    total: float | None = None


@dataclass(frozen=True)
class Note:
    """Something that the user must be told at once, such as the id of a paid job."""

    text: str


Listener = Callable[[object], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_process_listener: Listener | None = None


def emit(event: object) -> None:
    """Tell whoever listens. With no listener, a Note is logged and the rest is dropped."""
    if listener := _listener.get() or _process_listener:
        listener(event)
    elif isinstance(event, Note):
        import logging

        logging.getLogger("quboard").warning("%s", event.text)


def listen_everywhere(listener: Listener) -> None:
    """Send this process's events to ``listener``, from whichever thread they come."""
    global _process_listener
    _process_listener = listener


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the events of the enclosed code to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def bound_emit() -> Listener:
    """``emit`` for any thread, which tells whoever listens to this one now."""
    context = copy_context()
    return lambda event: context.copy().run(emit, event)
