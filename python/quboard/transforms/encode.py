"""Write each bounded integer as its least value plus a weighted sum of bits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core.decoding import Decoding
from quboard.core.model import Array, Family, Model, Rows, Variables
from quboard.core.penalties import activity_range
from quboard.core.variables import unused_stem
from quboard.errors import unknown_name
from quboard.transforms.choices import chosen, names_and_groups
from quboard.transforms.presolve import IntegerProgram
from quboard.transforms.substitution import Substitution, integers, substituted

ENCODINGS = ("binary", "unary", "one-hot", "domain-wall")
"""The default comes first."""


@dataclass(frozen=True, eq=False)
class Encoded:
    """A model over bits: the program's rows, and then those that the encodings add."""

    model: Model
    decoding: Decoding
    encodings: dict[str, int]
    """How many integers have each encoding."""
    one_hot: Array
    """The program's variables that are one-hot. Their rows come first among those added."""

    def one_hot_sets(self) -> dict[int, int]:
        """For each bit of a one-hot integer, a number that only the bits of that integer share."""
        if not len(self.one_hot):
            return {}
        assert self.decoding.source is not None
        source = self.decoding.source
        variable = np.cumsum(np.diff(source, prepend=source[0]) != 0)
        bits = np.flatnonzero(np.isin(variable, self.one_hot))
        return dict(zip(bits.tolist(), variable[bits].tolist(), strict=True))


def encoded(program: IntegerProgram, encodings: Mapping[str, str]) -> Encoded:
    """The program over bits. An integer with two values takes one bit under every encoding.

    Args:
        program: A program in which every variable has both bounds.
        encodings: One of ENCODINGS by variable, by group of variables or for ``all``.
    """
    for encoding in encodings.values():
        if encoding not in ENCODINGS:
            raise unknown_name("encoding", encoding, ENCODINGS)
    model, decoding = program.model, replace(program.decoding, in_bits=True)
    variables, unchanged = model.variables, _are_the_models_binaries(program)
    if unchanged.all():
        return Encoded(model, decoding, {}, np.empty(0, int))
    named = names_and_groups([variables.family])
    spans = (variables.upper - variables.lower).astype(np.int64)
    kinds = np.where(spans > 1, np.array(chosen(encodings, named, ENCODINGS[0])), "binary")
    uses = 1 + np.bincount(model.matrix.indices, minlength=len(spans))
    limits.within(
        "Entries in the constraints over bits",
        int(uses @ np.where(kinds == "binary", 0.0, spans)),
        limits.NONZEROS,
        "Use --encoding binary, narrower bounds or a larger --step.",
    )
    worths = [_worths(kind, span) for kind, span in zip(kinds, spans.tolist(), strict=True)]
    start = np.cumsum([0, *map(len, worths)])
    worth, width = np.concatenate(worths), int(start[-1])
    matrix = sparse.csr_array((worth.astype(float), np.arange(width), start), (len(spans), width))
    names = [name for name, _ in named]
    substitution = Substitution(
        integers(variables.lower), start, np.arange(width), worth.astype(object), width
    )
    bits = replace(
        _rows_over_bits(model, matrix),
        variables=Variables.binaries(Family.named("x", _bit_names(names, unchanged, start))),
        objective=substituted(model.objective, substitution),
    )
    used, counts = np.unique(kinds[spans > 1], return_counts=True)
    return Encoded(
        model=bits.with_rows(_encoding_rows(kinds, names, start)),
        decoding=decoding.through(
            variables.lower, matrix, np.repeat(np.arange(len(spans)), np.diff(start))
        ),
        encodings=dict(zip(used.tolist(), counts.tolist(), strict=True)),
        one_hot=np.flatnonzero(kinds == "one-hot"),
    )


def _are_the_models_binaries(program: IntegerProgram) -> Array:
    decoding, binary = program.decoding, program.model.variables.binary
    if decoding.divisor is None:
        return binary
    source = decoding.source
    return binary & (decoding.worth() == decoding.divisor[source]) & (decoding.base[source] == 0)


def _worths(encoding: str, span: int) -> Array:
    """What each bit adds, for an integer that goes from 0 to ``span``."""
    if encoding == "one-hot":
        return np.arange(span + 1)
    if encoding == "binary":
        return np.array(binary_worths(span))
    return np.ones(span, int)


def binary_worths(span: int) -> list[int]:
    """1, 2, 4, ... and a last one with which they add up to ``span``. For 0 there are none."""
    doubling = [2**k for k in range(span.bit_length() - 1)]
    return [*doubling, span - sum(doubling)] if span else []


def _rows_over_bits(model: Model, bits: sparse.csr_array) -> Model:
    variables = model.variables
    shift = model.matrix @ variables.lower
    matrix = sparse.csr_array(model.matrix @ bits)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    # One-hot bits can add up to more than their integer can be, and no slack is needed for that.
    spans = sparse.diags_array(variables.upper - variables.lower)
    least, most = activity_range(model.matrix @ spans)
    least_in_bits, most_in_bits = activity_range(matrix)
    lower, upper = model.lower - shift, model.upper - shift
    needed = (np.isfinite(lower) | np.isfinite(upper)) & (lower <= most) & (upper >= least)
    return replace(
        model,
        matrix=matrix,
        lower=np.where(needed & (least > least_in_bits), np.maximum(lower, least), lower),
        upper=np.where(needed & (most < most_in_bits), np.minimum(upper, most), upper),
    )


def _bit_names(names: list[str], unchanged: Array, start: Array) -> list[str]:
    stem, bits = unused_stem("bit", names), []
    for name, same, count in zip(names, unchanged.tolist(), np.diff(start).tolist(), strict=True):
        bits += [name] if same else [f"{stem}[{name},{k + 1}]" for k in range(count)]
    return bits


def _encoding_rows(kinds: Array, names: list[str], start: Array) -> list[Rows]:
    """Exactly one of a one-hot integer's bits is 1, and no domain-wall bit is 1 after a 0."""
    width, groups = int(start[-1]), []
    owner = np.repeat(np.arange(len(kinds)), np.diff(start))
    bits = np.flatnonzero((kinds == "one-hot")[owner])
    if len(bits):
        integers_here, row = np.unique(owner[bits], return_inverse=True)
        family = Family.named("one-hot", [f"one-hot[{names[k]}]" for k in integers_here])
        groups.append(Rows.of(family, row, bits, width, (1, 1)))
    bits = np.flatnonzero((kinds == "domain-wall")[owner[1:]] & (owner[1:] == owner[:-1]))
    if len(bits):
        members = [f"domain-wall[{names[owner[b]]},{b - start[owner[b]] + 1}]" for b in bits]
        row, signs = np.tile(np.arange(len(bits)), 2), np.repeat([1, -1], len(bits))
        family = Family.named("domain-wall", members)
        groups.append(Rows.of(family, row, np.append(bits, bits + 1), width, (0, np.inf), signs))
    return groups
