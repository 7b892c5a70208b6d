"""What a solver lacks and how to get it, found without loading the solver."""

from __future__ import annotations

import importlib.util
import shutil
import subprocess
import sys
from functools import cache

from quboard.errors import one_line

_LICENCE_SECONDS = 20
_LICENCE_PROBE = """
import sys, gurobipy
try:
    gurobipy.Env(params={"OutputFlag": 0}).dispose()
except gurobipy.GurobiError as error:
    sys.exit(str(error))
"""


def program(name: str, debian: str, homebrew: str) -> str | None:
    if shutil.which(name):
        return None
    return f"{name} is not on PATH. Run: apt install {debian} (macOS: brew install {homebrew})"


def package(name: str) -> str | None:
    if importlib.util.find_spec(name):
        return None
    return f"{name} is not installed. Run: pip install {name}"


def gurobi() -> str | None:
    return package("gurobipy") or _gurobi_licence()


@cache
def _gurobi_licence() -> str | None:
    # In a process of its own, since a licence server can keep the caller waiting.
    command = [sys.executable, "-P", "-c", _LICENCE_PROBE]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=_LICENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return f"Gurobi's licence check gave no answer in {_LICENCE_SECONDS} s. Check its server."
    if not probe.returncode:
        return None
    cause = one_line(probe.stderr.strip().rpartition("\n")[2], 150).rstrip(".")
    return f"Gurobi refuses to start ({cause}). Renew its licence, or upgrade gurobipy."


def julia() -> str | None:
    from quboard.runtime.julia import environment

    return environment.missing()


def leap() -> str | None:
    from quboard.runtime import leap_account

    return leap_account.missing()
