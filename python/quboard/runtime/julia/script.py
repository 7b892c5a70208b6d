"""Run a user's script in a Julia process of its own. Only a worker does this."""

from __future__ import annotations

import signal
import subprocess
import tempfile
from pathlib import Path

from quboard.errors import InputError, one_line
from quboard.runtime.julia import environment, session


def run(path: str, name: str | None) -> tuple[list[str], bytes | None]:
    """The names of a script's models, and the named or only one as MathOptFormat, if any."""
    found, package = environment.find(), environment.shipped("julia")
    assert found is not None
    with tempfile.TemporaryDirectory() as folder:
        names, model, failure = (Path(folder, n) for n in ("names", "model.mof.json", "failure"))
        runner = [found.executable, "--color=no", str(package / "src" / "script.jl")]
        arguments = [str(found.project.absolute()), folder, name or "", path]
        # What the script prints is dropped with the rest of the worker's output.
        status = subprocess.run([*runner, *arguments], check=False).returncode
        if failure.exists():
            message = one_line(failure.read_text("utf-8", "replace"), 500)
            is_placed = message.startswith(f"{Path(path).name}, line ")
            raise InputError(message if is_placed else f"{path}: {message}")
        if status or not names.exists():
            raise InputError(_stopped(path, status))
        return names.read_text("utf-8").splitlines(), model.read_bytes() if model.exists() else None


def _stopped(path: str, status: int) -> str:
    """The message for a script that ended Julia with no word from the runner."""
    how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
    printed = session.printed_error()
    return f"{path} {how}. {session.cause(printed) if printed else 'Correct it.'}"
