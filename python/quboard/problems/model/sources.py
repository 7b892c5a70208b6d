"""Tell which library's object, or which kind of file, a user's model is."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from quboard.core.model import Model
from quboard.formats.files import read_input, shown_name
from quboard.formats.libraries import is_instance, is_pulp, is_pyomo
from quboard.problems.model.problem import ModelProblem

_SCRIPT = re.compile(r"(?P<path>.+\.(?:py|jl))(?::(?P<name>\w+(?:\.\w+)*))?", re.DOTALL)


def from_file(source: str) -> ModelProblem:
    """The model in a file. Only a name that ends in .py or .jl is run, whatever a file holds."""
    if script := _SCRIPT.fullmatch(source):
        from quboard.problems.model.scripts import from_script

        return from_script(script["path"], script["name"])

    from quboard.formats.dimod_files import read_dimod
    from quboard.formats.models import parse_model, size

    data, name = read_input(source, size.capacity), shown_name(source)
    if (saved := read_dimod(data, name)) is not None:
        return from_dimod(saved, Path(name).name)
    return ModelProblem(Path(name).name, parse_model(data, name))


def from_object(given: Any) -> ModelProblem | None:
    """A Model, or a Pyomo, PuLP or dimod model with constraints or integers; else None."""
    if isinstance(given, Model):
        return ModelProblem("model", given)
    if is_pyomo(given):
        from quboard.formats.from_pyomo import model_of_pyomo

        origin = getattr(given, "quboard_problem", None)
        # Pyomo's default name would read as a status.
        name = "from Pyomo" if given.name in ("unknown", None) else given.name
        return ModelProblem(name, model_of_pyomo(given), origin=origin)
    if is_pulp(given):
        from quboard.formats.from_pulp import model_of_pulp

        return ModelProblem(given.name, model_of_pulp(given))
    if is_instance(given, "dimod", "ConstrainedQuadraticModel"):
        return from_dimod(given, "cqm")
    if is_instance(given, "dimod", "QuadraticModel"):
        return from_dimod(given, "qm")
    return None


def from_dimod(given: Any, name: str) -> ModelProblem:
    from quboard.formats.from_dimod import model_of_dimod

    model, spins = model_of_dimod(given)
    return ModelProblem(name, model, spins=spins)
