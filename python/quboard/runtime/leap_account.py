"""The user's Ocean configuration, read so that the token is never shown or sent astray."""

from __future__ import annotations

import configparser
import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quboard.errors import SolverUnavailable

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


def token(*arguments: Any, **settings: Any) -> str:
    """The API token, without the white space that a paste leaves around it.

    The arguments are those of Ocean's ``load_config``.
    """
    with silenced():
        from dwave.cloud.config import load_config
        from dwave.cloud.exceptions import ConfigFileError

        try:
            found = str(load_config(*arguments, **settings).get("token") or "").strip()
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
