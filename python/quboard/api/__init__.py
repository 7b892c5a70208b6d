"""The way in from Python, as ``cli`` is the way in from a shell."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from os import PathLike
from typing import Any

from quboard.api.arguments import checked_call
from quboard.api.keywords import naming_keywords

_IN_A_COMMAND = ContextVar("in_a_command", default=False)


@contextlib.contextmanager
def in_a_command() -> Iterator[None]:
    """The command line calls the same functions, with arguments of its own parsing, and flags."""
    token = _IN_A_COMMAND.set(True)
    try:
        yield
    finally:
        _IN_A_COMMAND.reset(token)


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as the package offers it: it checks its arguments, and errors name keywords."""

    @functools.wraps(function)
    def offered(*arguments: Any, **keywords: Any) -> Any:
        if _IN_A_COMMAND.get():
            return function(*arguments, **keywords)
        call = checked_call(function, arguments, keywords)
        texts = [
            str(each)
            for each in (*arguments, *keywords.values())
            if isinstance(each, str | PathLike)
        ]
        with naming_keywords(texts):
            result = function(*call.args, **call.kwargs)
        return _yielded(result, texts) if inspect.isgenerator(result) else result

    # Pickle finds a function by its module and name.
    offered.__module__ = "quboard"
    return offered


def _yielded(items: Iterator[Any], texts: list[str]) -> Iterator[Any]:
    with naming_keywords(texts):
        yield from items
