"""Install Julia and JuMP through juliapkg. Nothing else in Quboard downloads anything."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator

from quboard.errors import SolverUnavailable, one_line
from quboard.runtime.julia import environment

_PROBE_SECONDS = 30
_PROBE = """
import os, urllib.request
from juliapkg.install_julia import all_julia_versions
if server := os.environ.get("JULIA_PKG_SERVER"):
    urllib.request.urlopen((server if "://" in server else "https://" + server) + "/registries")
else:
    all_julia_versions()
"""
_RESOLVE = """
import socket, sys, juliapkg
socket.setdefaulttimeout(60)
sys.path.append(sys.argv[1])
juliapkg.resolve(force=True)
"""


def install(*, force: bool = False) -> None:
    """Make the JuMP solvers ready. An environment that is ready or the user's is left alone."""
    missing = environment.missing()
    if missing is None and (environment.users_own() or not force):
        return
    if environment.users_own():
        raise SolverUnavailable(
            f"Quboard does not change your own Julia environment, and {missing}"
        )
    # A bad value in one of juliapkg's variables is refused here, before the network is asked.
    environment.managed_files()
    if os.environ.get("PYTHON_JULIAPKG_OFFLINE") == "yes":
        raise SolverUnavailable(
            "PYTHON_JULIAPKG_OFFLINE is set, so nothing can be installed. Unset it."
        )
    _require_network()
    with _restored_on_failure():
        _resolve()
        if missing := environment.missing():
            raise SolverUnavailable(f"juliapkg finished, yet {missing}")


def _require_network() -> None:
    # Julia's own downloads can take many minutes to give up, so ask a quick question first.
    try:
        command = [sys.executable, "-P", "-c", _PROBE]
        probe = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_SECONDS)
        cause = probe.stderr.strip().rpartition("\n")[2] if probe.returncode else None
    except subprocess.TimeoutExpired:
        cause = f"no answer in {_PROBE_SECONDS} s"
    if cause is not None:
        raise SolverUnavailable(
            f"Cannot reach Julia's download servers ({one_line(cause, 120)}). Nothing was changed. "
            "Check the network and run quboard setup julia again."
        )


def _resolve() -> None:
    folder = environment.shipped("juliapkg.json").parent
    command = [sys.executable, "-P", "-u", "-c", _RESOLVE, str(folder)]
    # juliapkg reports its progress on standard output, which is kept for results.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2) as process:
        try:
            failed = process.wait()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.wait()
            raise
    if failed:
        raise SolverUnavailable(
            "juliapkg could not finish; its last lines are above. The Julia project is as it was. "
            "Mend the cause and run quboard setup julia again."
        )


@contextlib.contextmanager
def _restored_on_failure() -> Iterator[None]:
    """juliapkg deletes the manifest before it installs, and others may share the project."""
    project, record = environment.managed_files()
    paths = [
        record,
        *(project / name for name in ("Project.toml", "JuliaProject.toml", "Manifest.toml")),
    ]
    before = {path: path.read_bytes() for path in paths if path.exists()}
    try:
        yield
    except BaseException:
        for path in paths:
            if path in before:
                path.write_bytes(before[path])
            else:
                path.unlink(missing_ok=True)
        raise
