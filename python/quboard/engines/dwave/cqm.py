"""Hand a Model, with its constraints as they are, to Leap's solver for constrained models."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import dimod
import numpy as np
from dwave.system import LeapHybridCQMSampler

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.model import Model
from quboard.core.solver import Outcome, Settings
from quboard.engines.dwave import hybrid_job
from quboard.engines.dwave.options import JobOptions
from quboard.engines.dwave.remote import connected
from quboard.errors import InputError


@dataclass(frozen=True)
class Options(JobOptions):
    run_time: float | None = None
    """The seconds to buy. By default, the least that the service allows for the model."""

    def __post_init__(self) -> None:
        if self.run_time is not None:
            limits.positive("The option run_time", self.run_time)


def solve(model: Model, settings: Settings) -> Outcome:
    clock, cqm = Clock(settings.time_limit), _cqm_of(model)
    with connected(LeapHybridCQMSampler, "cqm") as sampler:
        _require_within_limits(cqm, sampler.properties)
        seconds = max(float(sampler.min_time_limit(cqm)), settings.options.run_time or 0.0)
        plan = hybrid_job.plan(sampler, seconds)
        if settings.options.dry_run:
            return Outcome("unknown", "dry_run", info=plan)
        upload, submit = partial(sampler.solver.upload_cqm, cqm), sampler.solver.sample_cqm
        with hybrid_job.sent(upload, submit, seconds, clock) as (sampleset, charge):
            outcome = _best(model, sampleset, plan | charge)
            settings.report(outcome)
    return outcome


def _cqm_of(model: Model) -> Any:
    """The model to minimise, with each variable labelled by its position."""
    variables, objective = model.variables, model.objective
    if not variables.integer[np.concatenate([objective.first, objective.second])].all():
        raise InputError("dwave-cqm takes no product of a continuous variable. Use scip.")
    if (variables.lower > variables.upper).any():
        raise InputError("A variable's bounds cross, so there is nothing to send. Use auto.")
    cqm, is_bit = dimod.ConstrainedQuadraticModel(), variables.binary & ~variables.fixed
    for k, (lower, upper) in enumerate(zip(variables.lower, variables.upper, strict=True)):
        vartype = "INTEGER" if variables.integer[k] else "REAL"
        if is_bit[k]:
            vartype = "BINARY"
        widest = dimod.vartype_info(vartype)
        cqm.add_variable(
            vartype, k, lower_bound=max(lower, widest.min), upper_bound=min(upper, widest.max)
        )
    terms: list[tuple[Any, ...]] = list(enumerate((objective.sign * objective.linear).tolist()))
    for i, j, product in objective.product_terms():
        cost = objective.sign * product
        terms.append((i, cost) if i == j and is_bit[i] else (i, j, cost))
    cqm.set_objective(terms)
    for row, (lower, upper) in enumerate(zip(model.lower, model.upper, strict=True)):
        entries = list(zip(*(array.tolist() for array in model.row(row)), strict=True))
        sides = {"==": lower} if lower == upper else {">=": lower, "<=": upper}
        for sense, bound in sides.items():
            if np.isfinite(bound):
                cqm.add_constraint_from_iterable(entries, sense, bound, label=f"{row}{sense}")
    return cqm


def _require_within_limits(cqm: Any, properties: dict[str, Any]) -> None:
    sizes = {
        "variables": len(cqm.variables),
        "constraints": len(cqm.constraints),
        "biases": cqm.num_biases(),
    }
    for what, size in sizes.items():
        most = properties[f"maximum_number_of_{what}"]
        limits.within(
            f"The model's {what}", size, most, "Leap takes no more; use the solver anneal."
        )


def _best(model: Model, sampleset: Any, facts: dict[str, Any]) -> Outcome:
    """The best sample that keeps the constraints exactly. The service allows a tolerance."""
    columns = [sampleset.variables.index(k) for k in range(len(model.variables))]
    points = (model.variables.rounded(values) for values in sampleset.record.sample[:, columns])
    valid = [(model.objective.value(point), point) for point in points if model.admits(point)]
    if not valid:
        return Outcome("unknown", "gave_up", info=facts)
    value, point = min(valid, key=lambda pair: model.objective.sign * pair[0])
    return Outcome("feasible", point=point, value=float(value), info=facts)
