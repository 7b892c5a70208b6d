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
from quboard.core.kinds import QUADRATIC, SOFT, Polynomials, Terms
from quboard.core.model import Array, Family, Model, Variables
from quboard.core.solver import Outcome, Settings, Takes
from quboard.core.transform import Chain
from quboard.engines.dwave import hybrid_job
from quboard.engines.dwave.options import JobOptions
from quboard.engines.dwave.remote import connected
from quboard.errors import InputError
from quboard.transforms.plan import planned, solve_through

_NAME = "dwave-cqm"


@dataclass(frozen=True)
class Options(JobOptions):
    run_time: float | None = None
    """The seconds to buy. By default, the least that the service allows for the model."""

    def __post_init__(self) -> None:
        if self.run_time is not None:
            limits.positive("The option run_time", self.run_time)


def solve(model: Model, settings: Settings) -> Outcome:
    clock, chain = Clock(settings.time_limit), _as_leap_takes_it(model)
    return solve_through(chain, _solve_as_it_is, model, settings.within(clock))


def _as_leap_takes_it(model: Model) -> Chain:
    """The rewriting of the few quadratic and soft constraints that a CQM cannot hold."""
    chain = Chain(model)
    if not all(_fits(group, model.variables) for group in model.others if group.kind == SOFT):
        chain = planned(model, Takes(products=True, kinds=(QUADRATIC,)), _NAME)
    model, continuous = chain.model, ~chain.model.variables.integer
    if any(_has_continuous_product(group.terms, continuous) for group in model.others):
        chain = chain.then(planned(model, Takes(products=True, kinds=(SOFT,)), _NAME))
    objective = model.objective
    if continuous[np.append(objective.first, objective.second)].any():
        chain = chain.then(planned(chain.model, Takes(kinds=(QUADRATIC, SOFT)), _NAME))
    return chain


def _fits(soft: Any, variables: Variables) -> bool:
    """Whether dimod can hold some soft constraints. It squares a violation only over binaries."""
    squared = soft.terms.only(np.flatnonzero(soft.squared))
    return bool(
        soft.terms.degree <= 2
        and _are_bits(variables)[squared.factors].all()
        and not _has_continuous_product(soft.terms, ~variables.integer)
    )


def _has_continuous_product(terms: Terms, continuous: Array) -> bool:
    return bool(continuous[terms.where(terms.degrees > 1).factors].any())


def _are_bits(variables: Variables) -> Array:
    return variables.binary & ~variables.fixed


def _solve_as_it_is(model: Model, settings: Settings) -> Outcome:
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
    if (variables.lower > variables.upper).any():
        raise InputError("A variable's bounds cross, so there is nothing to send. Use auto.")
    cqm, is_bit = dimod.ConstrainedQuadraticModel(), _are_bits(variables).tolist()
    for k, (lower, upper) in enumerate(zip(variables.lower, variables.upper, strict=True)):
        vartype = "INTEGER" if variables.integer[k] else "REAL"
        if is_bit[k]:
            vartype = "BINARY"
        widest = dimod.vartype_info(vartype)
        cqm.add_variable(
            vartype, k, lower_bound=max(lower, widest.min), upper_bound=min(upper, widest.max)
        )

    def entry(coefficient: float, factors: tuple[int, ...]) -> tuple[Any, ...]:
        return (*(set(factors) if is_bit[factors[0]] else factors), coefficient)

    costs = list(enumerate((objective.sign * objective.linear).tolist()))
    products = (entry(objective.sign * a, (i, j)) for i, j, a in objective.product_terms())
    cqm.set_objective([*costs, *products])
    linear = Polynomials(
        Family("row", model.lower.shape), Terms.linear(model.matrix), model.lower, model.upper
    )
    groups: tuple[Any, ...] = linear, *model.others
    for number, group in enumerate(groups):
        for row, (lower, upper) in enumerate(zip(group.lower, group.upper, strict=True)):
            entries, price = [entry(*term) for term in group.terms.row(row)], {}
            if group.priced:
                penalty = "quadratic" if group.squared[row] else "linear"
                price = {"weight": group.weight[row], "penalty": penalty}
            sides = {"==": lower} if lower == upper else {">=": lower, "<=": upper}
            for sense, bound in sides.items():
                if np.isfinite(bound):
                    label = f"{number}.{row}{sense}"
                    cqm.add_constraint_from_iterable(entries, sense, bound, label=label, **price)
    return cqm


def _require_within_limits(cqm: Any, properties: dict[str, Any]) -> None:
    sizes = {
        "variables": len(cqm.variables),
        "constraints": len(cqm.constraints),
        "biases": cqm.num_biases(),
        "quadratic variables": cqm.num_quadratic_variables(include_objective=False),
    }
    for what, size in sizes.items():
        most = properties[f"maximum_number_of_{what.replace(' ', '_')}"]
        limits.within(
            f"The model's {what}", size, most, "Leap takes no more; use the solver anneal."
        )


def _best(model: Model, sampleset: Any, facts: dict[str, Any]) -> Outcome:
    """The best sample that keeps the constraints exactly. The service allows a tolerance."""
    columns = [sampleset.variables.index(k) for k in range(len(model.variables))]
    points = (model.variables.rounded(values) for values in sampleset.record.sample[:, columns])
    valid = [(model.value(point), point) for point in points if model.admits(point)]
    if not valid:
        return Outcome("unknown", "gave_up", info=facts)
    value, point = min(valid, key=lambda pair: model.objective.sign * pair[0])
    return Outcome("feasible", point=point, value=float(value), info=facts)
