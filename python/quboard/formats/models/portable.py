"""A Model in the parts that every reader of LP and MPS takes, under legal names."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from quboard.core.exact import Array
from quboard.core.kinds import OrderedSets
from quboard.core.model import Family, Model
from quboard.formats.models.domains import Domains
from quboard.formats.models.helper_columns import ONE, ONE_ROW
from quboard.formats.models.names import name_comments, row_spellings, variable_spellings
from quboard.formats.models.rows import AnyRows


@dataclass(frozen=True)
class Portable:
    """A model as LP and MPS list it, but for the objective's products and sense."""

    names: list[str]
    domains: Domains
    costs: Array
    rows: AnyRows
    sets: list[OrderedSets]
    comments: list[str]


def portable(model: Model, rows: AnyRows, split: Array) -> Portable:
    """The model with these rows: two for each range that ``split`` marks, none for a free one."""
    from scipy import sparse

    own_names, domains, costs = model.variables.names(), Domains.of(model), model.objective.linear
    names = variable_spellings(own_names)
    rows, originals = _with_ranges_split(rows, split)

    # Some readers refuse bounds that cross, so the upper one becomes a constraint.
    is_crossed = domains.lower > domains.upper
    crossed = np.flatnonzero(is_crossed)
    upper_names = [f"{names[column]}_upper" for column in crossed]
    identity, no_limit = sparse.eye_array(len(names), format="csr"), np.full(len(crossed), -np.inf)
    rows = rows.followed_by(
        AnyRows.linear(upper_names, no_limit, domains.upper[crossed], identity[crossed])
    )
    domains = replace(domains, upper=np.where(is_crossed, np.inf, domains.upper))

    sets = [
        group.only(np.flatnonzero(np.diff(group.terms.start)))
        for group in model.others
        if isinstance(group, OrderedSets)
    ]
    set_names = [name for group in sets for name in group.family.names()]
    rows = replace(rows, names=row_spellings(rows.names))
    # SCIP takes a set's name for a member of the set before it, if a variable has that name.
    rest = row_spellings(set_names, taken=[*rows.names, *names, ONE]) if sets else []
    comments = name_comments(
        dict(zip(names, own_names, strict=True)),
        dict(zip(rows.names, originals, strict=False)) | dict(zip(rest, set_names, strict=True)),
    )
    for k, group in enumerate(sets):
        sets[k] = replace(group, family=Family.named("sets", rest[: len(group)]))
        rest = rest[len(group) :]

    # Readers disagree on a bare constant, and GLPK needs a variable and a constraint.
    if model.objective.constant or not names or not len(rows):
        names, domains = [*names, ONE], domains.with_fixed(1)
        costs = np.append(costs, float(model.objective.constant))
        rows.matrix.resize((len(rows), len(names)))
    if not len(rows):
        matrix = sparse.csr_array(([1.0], ([0], [len(names) - 1])), (1, len(names)))
        rows = AnyRows.linear([ONE_ROW], np.ones(1), np.ones(1), matrix)
    return Portable(names, domains, costs, rows, list(filter(len, sets)), list(comments))


def _with_ranges_split(rows: AnyRows, split: Array) -> tuple[AnyRows, list[str]]:
    """The new rows, and for each the name of the one that it comes from."""
    has_lower, has_upper = np.isfinite(rows.lower), np.isfinite(rows.upper)
    split = split & has_lower & has_upper
    source = np.repeat(np.arange(len(rows)), (has_lower | has_upper).astype(int) + split)
    second, rows = np.diff(source, prepend=-1) == 0, rows.only(source)
    halves = replace(
        rows,
        names=[f"{n}_upper" if late else n for n, late in zip(rows.names, second, strict=True)],
        lower=np.where(second, -np.inf, rows.lower),
        upper=np.where(split[source] & ~second, np.inf, rows.upper),
    )
    return halves, rows.names
