"""Find the Julia side, and tell whether it is ready, without starting Julia."""

from __future__ import annotations

import importlib.metadata
import json
import os
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

_SET_UP = "Run: quboard setup julia"
EXE, PROJECT = "PYTHON_JULIACALL_EXE", "PYTHON_JULIACALL_PROJECT"


@dataclass(frozen=True)
class Environment:
    """A Julia executable, and the project that holds JuMP."""

    executable: str
    project: Path


def shipped(name: str) -> Path:
    """``julia`` or ``juliapkg.json``: inside an installed package, or atop an editable checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / name if (package / name).exists() else package.parents[1] / name


def users_own() -> bool:
    """Whether the user names an environment through juliacall's variables."""
    return EXE in os.environ or PROJECT in os.environ


def managed_files() -> tuple[Path, Path]:
    """juliapkg's project folder, and its record of the last set-up."""
    from juliapkg.state import STATE, reset_state

    reset_state()
    return Path(STATE["project"]), Path(STATE["meta"])


def find() -> Environment | None:
    """The user's own environment, or else the one that juliapkg last set up."""
    if users_own():
        return Environment(os.environ.get(EXE, ""), Path(os.environ.get(PROJECT, "")))
    project, record = managed_files()
    try:
        return Environment(json.loads(record.read_bytes())["executable"], project)
    except (OSError, ValueError, KeyError):
        return None


def _table(project: Path, *patterns: str) -> dict[str, list[dict[str, str]]]:
    """The ``deps`` of the first file that matches."""
    for path in (
        path for pattern in patterns for path in sorted(project.glob(pattern), reverse=True)
    ):
        try:
            return dict(tomllib.loads(path.read_text(encoding="utf-8")).get("deps", {}))
        except (OSError, ValueError):
            break
    return {}


def missing() -> str | None:
    """What the JuMP solvers lack and how to get it, or None."""
    if (EXE in os.environ) != (PROJECT in os.environ):
        return f"only one of {EXE} and {PROJECT} is set. Set both, or neither."
    environment = find()
    if environment is None:
        return f"Julia is not set up. {_SET_UP}"
    remedy = (
        f"Mend it, or unset {EXE} and {PROJECT}. Then: quboard setup julia"
        if users_own()
        else _SET_UP
    )
    if not shutil.which(environment.executable):
        return f"there is no Julia at {environment.executable}. {remedy}"
    direct = _table(environment.project, "JuliaProject.toml", "Project.toml")
    installed = _table(environment.project, "*Manifest-v*.toml", "*Manifest.toml")
    needed = [*json.loads(shipped("juliapkg.json").read_bytes())["packages"], "PythonCall"]
    if absent := [name for name in needed if name not in direct or name not in installed]:
        return f"the Julia project {environment.project} lacks {', '.join(absent)}. {remedy}"
    have, want = installed["PythonCall"][0].get("version"), importlib.metadata.version("juliacall")
    if have != want:
        return (
            f"juliacall {want} needs PythonCall {want}, and the Julia project has {have}. {remedy}"
        )
    return None
