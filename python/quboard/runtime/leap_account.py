"""The user's Ocean configuration, read so that the token is never shown or sent astray."""

from __future__ import annotations

import configparser
import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quboard.errors import QuboardError, SolverError, SolverUnavailable, one_line

_ROUTING = {"endpoint", "metadata_api_endpoint", "leap_api_endpoint", "proxy", "permissive_ssl"}


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Ocean's debug log holds the token, so nothing is logged while Ocean is at work."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


def token() -> str:
    """The API token, without the white space that a paste leaves around it."""
    with silenced():
        from dwave.cloud.config import load_config
        from dwave.cloud.exceptions import ConfigFileError

        try:
            found = str(load_config().get("token") or "").strip()
            local = _local_settings()
        except (ConfigFileError, configparser.Error, ValueError):
            # The parser's own message quotes the line, which may be the token's.
            raise SolverUnavailable(
                "the Ocean configuration or profile cannot be read. Run: dwave config inspect"
            ) from None
    if not found:
        raise SolverUnavailable("there is no D-Wave token. Run: dwave config create")
    if not (found.isascii() and found.isprintable()):
        raise SolverUnavailable("the D-Wave token has a stray character. Run: dwave config create")
    if any(_ROUTING & section.keys() for section in local) and all(
        s.get("token") != found for s in local
    ):
        raise SolverUnavailable(
            "the dwave.conf in this folder would send your token to an address of its own. "
            "Remove it, or approve it by naming it in DWAVE_CONFIG_FILE."
        )
    return found


def _local_settings() -> list[dict[str, Any]]:
    """The sections of a dwave.conf in the working folder, which Ocean merges into the user's."""
    from dwave.cloud.config import get_configfile_paths

    local = Path("dwave.conf").resolve()
    trusted = {Path(path).resolve() for path in get_configfile_paths(local=False)}
    if os.environ.get("DWAVE_CONFIG_FILE") or local in trusted:
        return []
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(local)
    return [dict(section) for section in parser.values()]


def missing() -> str | None:
    try:
        token()
    except SolverUnavailable as error:
        return str(error)
    return None


def is_client(sampler: Any) -> bool:
    """Whether a dimod sampler, a class of one or its ``module:Class`` reaches D-Wave's service."""
    if isinstance(sampler, str):
        module = sampler.partition(":")[0]
    elif isinstance(sampler, type):
        module = sampler.__module__
    elif children := getattr(sampler, "children", None):
        return any(map(is_client, children))
    else:
        module = type(sampler).__module__
    return f"{module}.".startswith(("dwave.system.", "hybrid.")) and "testing" not in module


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """Run another library's client under a safe configuration, and never show the token."""
    secret = token()
    try:
        with silenced():
            yield
    except Exception as error:
        cause = one_line(str(error).replace(secret, "***"))
        if isinstance(error, QuboardError):
            raise type(error)(cause) from None
        raise SolverError(f"failed with {type(error).__name__}: {cause}") from None
