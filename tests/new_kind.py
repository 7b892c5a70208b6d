"""A kind of constraint that Quboard does not know: its class, and its transform."""

from dataclasses import dataclass, replace

import numpy as np
from quboard.core.kinds.base import Constraints
from quboard.core.transform import extending
from quboard.transforms.extension import Extension

KIND = "parity constraints"


@dataclass(frozen=True, eq=False)
class Parity(Constraints):
    """Each sum is even or, where ``odd``, odd."""

    odd: np.ndarray
    kind = KIND

    def broken(self, variables, point, strictness=1.0):
        return self.terms.matrix(len(point)) @ point % 2 != self.odd

    def text(self, index, names):
        members = " + ".join(names[k] for _, (k,) in self.terms.row(index))
        return f"{members} is {'odd' if self.odd[index] else 'even'}"


def as_halves(model):
    [group], extension = model.others, Extension(replace(model, others=()))
    terms, each = group.terms, np.arange(len(group))
    half = extension.add_variables(np.zeros(len(group)), np.diff(terms.start) // 2)
    entries = [(terms.rows, terms.factors, terms.coefficients), (each, half, -2)]
    extension.add_rows("parity", entries, group.odd, group.odd)
    return extending("halves", model, extension.model(model.objective))
