"""Turn a caller's solver name and options into a ready solver and checked settings."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any

from quboard.engines import registry
from quboard.engines.base import Draw, Settings
from quboard.engines.registry import Solver
from quboard.errors import InputError, unknown_name


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options that are not left at None or False."""
    return {name: v for name, v in options.items() if v is not None and v is not False}


def configure(solver: Solver, time_limit: float, seed: int, options: dict[str, Any]) -> Settings:
    """Settings for a solver. An option that it would ignore is refused."""
    given = given_options(options)
    part = (
        registry.find(given.get("part_solver", "ocean-tabu"))
        if "part_solver" in solver.options
        else None
    )
    allowed = {*solver.options, *(set(part.options) - {"dry_run"} if part else ())}
    known = {name for each in registry.registered() for name in each.options}
    for name in sorted(given.keys() - allowed):
        if name not in known:
            raise unknown_name("option", name, sorted(known))
        raise InputError(f"{solver.name} takes no --{name.replace('_', '-')}. Leave it out.")
    names = {field.name for field in fields(Settings)}
    chosen = {name: value for name, value in given.items() if name in names}
    settings = Settings(time_limit, seed, solver.backend, **chosen).checked()
    if part is not None:
        if part.kind != "sampler" or "part_solver" in part.options:
            raise InputError(
                f"{part.name} cannot sample the parts. Choose a sampler, such as ocean-tabu."
            )
        if part.paid and settings.parts is None:
            raise InputError(
                f"Each part sent to {part.name} is paid for. Give the most to send with --parts."
            )
        settings = replace(settings, part_sampler=partial(_sample_part, part.require()))
    solver.require()
    return settings


def _sample_part(solver: Solver, bqm: Any, settings: Settings) -> Iterator[Draw]:
    reads = solver.reads or (20 if "chain_strength" in solver.options else 2)
    engine = importlib.import_module(solver.module)
    yield from engine.sample_bqm(bqm, replace(settings, backend=solver.backend, reads=reads))


def find_kind(name: str, kind: str, default: str) -> Solver:
    """The solver of that name, which must be of this kind. ``auto`` gives the default."""
    solver = registry.find(default if name == "auto" else name)
    if solver.kind != kind:
        others = ", ".join(each.name for each in registry.registered() if each.kind == kind)
        raise InputError(f"{solver.name} cannot do this. Choose from {others}.")
    return solver


def costs_money(solver: Solver, options: dict[str, Any]) -> bool:
    part = options.get("part_solver")
    return solver.paid or (part is not None and registry.find(part).paid)
