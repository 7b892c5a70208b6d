"""A problem's model, for other tools."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from quboard.errors import InputError, unknown_name
from quboard.formats import files, model_text
from quboard.problems.adopt import as_problem

FORMATS = ("lp", "mps", "text", "latex", "qubo", "ising")


def export(
    problem: Any,
    path: files.PathLike,
    format: str,
    *,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    tight: bool = False,
    soft_pin: float | None = None,
    time_limit: float = 60,
) -> dict[str, Any]:
    """Write the MILP (lp, mps, text) or the penalised model (latex, qubo, ising), and describe it.

    ``tight`` takes weights just above the smallest that are safe, found within the time limit.
    """
    problem = as_problem(problem)
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    files.require_writable(path)
    if format in ("lp", "mps", "text"):
        if formulation or weights or tight or soft_pin is not None:
            raise InputError(
                f"The format {format} has no penalties. Use qubo, ising or latex for those."
            )
        model = problem.model()
        with files.writing(path) as stream:
            if format == "text":
                stream.writelines(f"{line}\n".encode() for line in model_text.readable(model))
            else:
                from quboard.formats.model_export import write_lp, write_mps

                (write_lp if format == "lp" else write_mps)(model, stream)
        return {"variables": len(model.variables), "rows": len(model.lower)}

    from quboard.qubo.formulations import formulate
    from quboard.studies.audit import chosen_weights

    weights = chosen_weights(problem, formulation, weights, tight, time_limit)
    qubo = formulate(problem, formulation, weights, soft_pin)
    if format == "latex":
        with files.writing(path) as stream:
            stream.writelines(f"{line}\n".encode() for line in model_text.latex(qubo))
    else:
        files.write_json(path, qubo.to_bqm(spin=format == "ising").to_serializable())
    return qubo.describe()


def to_pyomo(problem: Any) -> Any:
    """The problem as a Pyomo ConcreteModel, to print or extend. ``solve`` takes it back.

    >>> import quboard
    >>> print(to_pyomo(quboard.Queens(2)).row[1].expr)
    x[1,1] + x[1,2]  ==  1.0
    """
    from quboard.formats import pyomo_model

    return pyomo_model.to_pyomo(as_problem(problem).model())
