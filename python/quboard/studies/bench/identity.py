"""Hashes that tell whether two runs were asked the same thing."""

from __future__ import annotations

import hashlib
import inspect
import json
import pickle
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from quboard.runtime.process import pickled


def digest(value: object) -> str:
    """A hash of JSON data, in which any other object counts by its state."""
    text = json.dumps(value, sort_keys=True, default=_state_digest)
    return hashlib.sha256(text.encode()).hexdigest()


def _state_digest(value: object) -> str:
    # Plain pickle comes first, since only its bytes are the same in the next process.
    try:
        state = pickle.dumps(value, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError):
        state = _by_value(value)
    return hashlib.sha256(state).hexdigest()


def _by_value(value: object) -> bytes:
    return pickled(value, f"A {type(value).__name__}")


def sampler_digest(sampler: Any) -> str:
    """A hash of a user's sampler, named or given: it changes when its code or its state does."""
    if isinstance(sampler, str):
        return digest([sampler, _module_text(sampler.partition(":")[0])])
    kind = sampler if isinstance(sampler, type) else type(sampler)
    try:
        code: object = inspect.getsource(kind)
    except (OSError, TypeError):
        # A class that was typed at a prompt has no file.
        code = _by_value(kind)
    return digest([sampler, code])


def _module_text(module: str) -> bytes:
    """A module's file, found without importing it, since only a worker may run its code."""
    folders, origin = [*sys.path, ""], None
    for part in module.split("."):
        if (found := PathFinder.find_spec(part, folders)) is None:
            return b""
        folders, origin = list(found.submodule_search_locations or ()), found.origin
    return Path(origin).read_bytes() if origin and Path(origin).is_file() else b""
