"""Values as JSON. What JSON cannot hold is refused, and never written as its text."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import orjson

from quboard.errors import InputError

_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE


def json_bytes(value: object) -> bytes:
    """One line of JSON. A fraction is its exact text, and an infinity is null."""
    try:
        return orjson.dumps(value, default=_simpler, option=_OPTIONS)
    except orjson.JSONEncodeError as error:
        raise InputError(f"This cannot be written as JSON. {error}.") from None


def _simpler(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | range):
        return list(value)
    raise TypeError


def is_json_scalar(value: object) -> bool:
    """Whether JSON holds a value as it is."""
    if isinstance(value, int):
        # JSON readers and writers hold no wider integer.
        return -(2**63) <= value < 2**63
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, str)


def json_data(value: object) -> Any:
    """A value as it is read back from JSON: only dicts, lists, text, numbers and None."""
    return orjson.loads(json_bytes(value))


def for_the_record(facts: Mapping[str, Any]) -> dict[str, Any]:
    """A solver's options or its info as JSON data. They are shown, and never used again.

    An object among them, such as a sampler or a function, stands as ``<its type>``. Its own text
    may hold an address in memory, or a token.
    """
    return {name: _data_or_type(value) for name, value in facts.items()}


def _data_or_type(value: object) -> Any:
    try:
        return json_data(value)
    except InputError:
        return f"<{type(value).__qualname__}>"
