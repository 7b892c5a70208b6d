"""Find the Julia side, and tell whether it is ready, without starting Julia."""

from __future__ import annotations

import importlib.metadata
import json
import os
import re
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quboard.errors import SolverUnavailable, one_line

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


def _juliapkg_state() -> dict[str, Any]:
    """juliapkg's settings, from its variables as they are now."""
    try:
        from juliapkg.state import STATE, reset_state

        reset_state()
    except Exception as error:
        # juliapkg raises a bare Exception for some values.
        raise SolverUnavailable(
            f"{one_line(error)}. Correct that variable, or unset it."
        ) from error
    return dict(STATE)


def managed_files() -> tuple[Path, Path]:
    """juliapkg's project folder, and its record of the last set-up."""
    state = _juliapkg_state()
    return Path(state["project"]), Path(state["meta"])


def _last_set_up() -> dict[str, Any] | None:
    try:
        record = json.loads(managed_files()[1].read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and "executable" in record else None


def find() -> Environment | None:
    """The user's own environment, or else the one that juliapkg last set up."""
    if users_own():
        return Environment(os.environ.get(EXE, ""), Path(os.environ.get(PROJECT, "")))
    record = _last_set_up()
    return None if record is None else Environment(record["executable"], managed_files()[0])


def missing() -> str | None:
    """What the JuMP solvers lack and how to get it, or None."""
    if (EXE in os.environ) != (PROJECT in os.environ):
        return f"only one of {EXE} and {PROJECT} is set. Set both, or neither."
    try:
        environment = find()
    except SolverUnavailable as error:
        return str(error)
    if environment is None:
        return f"Julia is not set up. {_SET_UP}"
    fault = _executable_fault(environment) or _package_fault(environment.project)
    if fault is None:
        return None
    if users_own():
        return f"{fault}. Mend it, or unset {EXE} and {PROJECT}. Then: quboard setup julia"
    return f"{fault}. {_SET_UP}"


def _executable_fault(environment: Environment) -> str | None:
    """What would make juliapkg resolve again, of the things that concern Julia itself."""
    if not shutil.which(environment.executable):
        return f"there is no Julia at {environment.executable}"
    if users_own():
        return None
    from juliapkg.find_julia import julia_version

    record = _last_set_up() or {}
    if _juliapkg_state()["override_executable"] != record.get("override_executable"):
        return "PYTHON_JULIAPKG_EXE has changed since Julia was set up"
    now = julia_version(environment.executable)
    if str(now) != record.get("version"):
        return f"Julia was set up as {record.get('version')}, and is now {now or 'not running'}"
    return None


def _package_fault(project: Path) -> str | None:
    direct = _first_toml(project, "JuliaProject.toml", "Project.toml").get("deps", {})
    manifest = _first_toml(project, "*Manifest-v*.toml", "*Manifest.toml")
    installed = {name: each[0].get("version") for name, each in manifest.get("deps", {}).items()}
    asked = json.loads(shipped("juliapkg.json").read_bytes())
    needed = [*asked["packages"], "PythonCall"]
    if absent := [name for name in needed if name not in direct or name not in installed]:
        return f"the Julia project {project} lacks {', '.join(absent)}"
    wanted = importlib.metadata.version("juliacall")
    if installed["PythonCall"] != wanted:
        return (
            f"juliacall {wanted} needs PythonCall {wanted}, and the Julia project has "
            f"{installed['PythonCall']}"
        )
    bounds = {name: entry["version"] for name, entry in asked["packages"].items()}
    versions = {**installed, "Julia": manifest.get("julia_version")}
    for name, allowed in {**bounds, "Julia": asked["julia"]}.items():
        if versions[name] is not None and not _within(versions[name], allowed):
            return f"Quboard needs {name} {allowed}, and the Julia project has {versions[name]}"
    return None


def _within(version: str, allowed: str) -> bool:
    """Whether a version meets a bound such as ^1.23, which is all that juliapkg.json uses."""
    have, least = ([int(n) for n in re.findall(r"\d+", text)[:3]] for text in (version, allowed))
    return have[:1] == least[:1] and have >= least


def _first_toml(project: Path, *patterns: str) -> dict[str, Any]:
    """The first file that matches; empty if there is none that can be read."""
    paths = [path for pattern in patterns for path in sorted(project.glob(pattern), reverse=True)]
    try:
        return tomllib.loads(paths[0].read_text(encoding="utf-8")) if paths else {}
    except (OSError, ValueError):
        return {}
