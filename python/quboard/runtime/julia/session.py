"""Start Julia in this process and load Quboard's Julia package. Only a worker does this."""

from __future__ import annotations

import os
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from quboard.errors import SolverUnavailable, one_line
from quboard.runtime import pool
from quboard.runtime.julia import environment


@cache
def main() -> Any:
    """Julia's Main module, with the package imported."""
    found = environment.find()
    if found is None:
        raise SolverUnavailable(f"is not ready: {environment.missing()}")
    remedy = (
        f"Mend your Julia project {found.project}."
        if environment.users_own()
        else "Run: quboard setup julia --force"
    )
    # With both of these set, juliacall never asks juliapkg to resolve, so it cannot download.
    os.environ[environment.EXE] = found.executable
    os.environ[environment.PROJECT] = str(found.project)
    # Only this process's parent takes Ctrl-C, and Julia's threads need its own handlers.
    os.environ["PYTHON_JULIACALL_HANDLE_SIGNALS"] = "yes"
    os.environ.setdefault("PYTHON_JULIACALL_STARTUP_FILE", "no")
    try:
        from juliacall import Main

        Main.seval("path -> push!(LOAD_PATH, path)")(str(environment.shipped("julia")))
        Main.seval("import Quboard")
    except Exception as error:
        why = cause(printed_error() or error)
        raise SolverUnavailable(f"could not start Julia: {why} {remedy}") from error
    return Main


def package() -> Any:
    return main().Quboard


def printed_error() -> str | None:
    """The first error that Julia printed. One from precompiling says more than the exception."""
    output = Path(tempfile.gettempdir(), pool.OUTPUT).read_text(errors="replace")
    printed = re.search(r"^ERROR: (?:LoadError: )*(.+)", output, re.MULTILINE)
    return printed[1] if printed else None


def cause(error: Exception | str) -> str:
    """What a Julia error says, without its stack trace."""
    message = re.split(r"\n\s*Stacktrace:", str(error))[0]
    return one_line(message).rstrip(".") + "."
