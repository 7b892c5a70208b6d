"""The grammar of an LP file's sections: the objective, constraints, bounds and lists."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from quboard.core.exact import Array
from quboard.formats.models.draft import (
    Entries,
    exact_add,
    exact_sums,
    exact_total,
    unsupported,
)
from quboard.formats.models.lp_tokens import (
    AT_LEAST,
    AT_MOST,
    CLOSE,
    COLON,
    DIVIDE,
    EQUAL,
    LABEL,
    NAME,
    NUMBER,
    OPEN,
    POWER,
    TIMES,
    Tokens,
    shifted,
)

_ROW_FORM = "Write a constraint as in  name: 2 x + y <= 3, with its variables on the left."


@dataclass(frozen=True)
class ParsedObjective:
    """The objective's terms, with each variable given by its position in the file."""

    variables: Array
    costs: Array
    products: Entries
    constant: Fraction


@dataclass(frozen=True)
class ParsedRows:
    """The constraints, with each variable given by its position in the file."""

    names: list[str]
    lower: Array
    upper: Array
    entries: Entries


@dataclass(frozen=True)
class ParsedBounds:
    """The positions of the variables in the Bounds section, and the values that they are given."""

    lower: tuple[Array, Array]
    upper: tuple[Array, Array]
    free: Array


def _with_labels_joined(tokens: Tokens) -> Tokens:
    """The tokens, with ``name :`` as one label and ``2 * x`` as ``2 x``."""
    colon = (tokens.kind == COLON) & np.isin(shifted(tokens.kind, -1), (NAME, NUMBER))
    colon &= ~shifted(tokens.signed, -1)
    times = (tokens.kind == TIMES) & (shifted(tokens.kind, -1) == NUMBER)
    times &= (shifted(tokens.kind, 1) == NAME) & ~shifted(tokens.signed, 1)
    times &= shifted(tokens.kind, -2) != POWER
    if not colon.any() and not times.any():
        return tokens
    kind = tokens.kind.copy()
    kind[shifted(colon, 1)] = LABEL
    return replace(tokens, kind=kind)[~colon & ~times]


def _terms(tokens: Tokens, within: Array) -> tuple[Array, Array, Array]:
    """The linear sums that the runs of ``within`` hold.

    Returns the tokens that are variables, their coefficients, and the tokens that are constants.
    """
    name, number = within & (tokens.kind == NAME), within & (tokens.kind == NUMBER)
    tokens.refuse(within & ~name & ~number, "{word} is out of place. " + _ROW_FORM)
    has_coefficient = name & shifted(number, -1) & ~tokens.signed
    tokens.refuse(
        within & shifted(within, -1) & ~has_coefficient & ~tokens.signed,
        "a sign, a comparison or a known heading is missing at or before {word}. "
        "A name cannot hold a blank.",
    )
    variables = np.flatnonzero(name)
    coefficients = tokens.numbers(variables - has_coefficient[variables])
    return variables, coefficients, np.flatnonzero(number & ~shifted(has_coefficient, 1))


def parse_objective(tokens: Tokens) -> ParsedObjective:
    """A sum of terms, products and constants, after a label if it has one."""
    opening = "".join(map(tokens.words.text, tokens.position[:2].tolist()))
    if opening.lower().startswith(("multi-objectives", "multiobjectives")):
        tokens.refuse(np.array([0]), "Quboard does not take several objectives. Keep one.")
    tokens = _with_labels_joined(tokens)
    if len(tokens) and tokens.kind[0] == LABEL:
        tokens = tokens[1:]
    tokens.refuse(
        tokens.compares | (tokens.kind == LABEL),
        "{word} cannot be part of the objective. Put Subject To before the constraints.",
    )
    tokens, scale = _without_brackets(tokens)
    kind, unsigned_next = tokens.kind, ~shifted(tokens.signed, 1)
    after_name = shifted(kind, -1) == NAME
    times = (kind == TIMES) & after_name & (shifted(kind, 1) == NAME) & unsigned_next
    squared = (kind == POWER) & after_name & (shifted(kind, 1) == NUMBER) & unsigned_next
    squared &= shifted(tokens.value, 1) == 2
    operator = times | squared
    tokens.refuse(
        (np.isin(kind, (TIMES, POWER)) & ~operator) | (operator & shifted(operator, -2)),
        "Quboard takes products of two variables only. Write them as  2 x * y  or  3 x ^ 2.",
    )
    partner = np.full(len(tokens), -1)
    partner[shifted(times, 1)] = tokens.position[shifted(times, -1)]
    partner[shifted(squared, 1)] = tokens.position[shifted(squared, 1)]
    kept = ~operator & ~shifted(operator, -1)
    tokens, scale, partner = tokens[kept], scale[kept], partner[kept]
    variables, coefficients, constants = _terms(tokens, np.ones(len(tokens), bool))
    coefficients = coefficients * scale[variables]
    positions, partner = tokens.position[variables], partner[variables]
    linear = partner < 0
    return ParsedObjective(
        variables=positions[linear],
        costs=coefficients[linear],
        products=(positions[~linear], partner[~linear], coefficients[~linear]),
        constant=exact_total(tokens.numbers(constants) * scale[constants]),
    )


def _without_brackets(tokens: Tokens) -> tuple[Tokens, Array]:
    """The tokens without ``[ ] / 2``, and the factor that the brackets gave each."""
    brackets = np.flatnonzero(np.isin(tokens.kind, (OPEN, CLOSE)))
    expected = np.resize([OPEN, CLOSE], len(brackets))
    unmatched = "the bracket {word} has no partner. Write products as  [ 2 x * y ] / 2."
    tokens.refuse(brackets[tokens.kind[brackets] != expected], unmatched)
    if len(brackets) % 2:
        tokens.refuse(brackets[-1:], unmatched)
    scale, kept, signed = np.ones(len(tokens)), np.ones(len(tokens), bool), tokens.signed.copy()
    for opening, closing in brackets.reshape(-1, 2).tolist():
        if opening and not signed[opening]:
            tokens.refuse(np.array([opening]), "a sign is missing before the bracket. Add it.")
        divisor = tokens[closing + 1 : closing + 3]
        halved = divisor.kind.tolist() == [DIVIDE, NUMBER] and divisor.value[1] == 2
        end = closing + (3 if halved else 1)
        if end < len(tokens) and not signed[end]:
            tokens.refuse(np.array([end]), "only / 2 or a sign may follow a bracket, not {word}.")
        scale[opening:closing] = tokens.value[opening] / (2 if halved else 1)
        signed[opening + 1] = True
        kept[opening] = kept[closing:end] = False
    return replace(tokens, signed=signed)[kept], scale[kept]


def parse_rows(tokens: Tokens) -> ParsedRows:
    """Constraints of the form ``[label:] [number <=] terms <= number``, with any comparison."""
    tokens = _with_labels_joined(tokens)
    kind = tokens.kind
    tokens.refuse((kind == COLON) & (shifted(kind, -1) == LABEL), unsupported("SOS constraints"))
    tokens.refuse(
        (kind == OPEN) | (kind == TIMES) | (kind == POWER), unsupported("quadratic constraints")
    )
    # A constraint ends in a comparison and a number, before a new line or the next label.
    goes_on = shifted(~tokens.opens_line & (kind != LABEL), 2)
    closing = np.flatnonzero(tokens.compares & (shifted(kind, 1) == NUMBER) & ~goes_on)
    starts = np.append(0, closing + 2)
    unfinished = "this constraint does not end in a comparison and a number. " + _ROW_FORM
    if starts[-1] < len(tokens):
        tokens.refuse(starts[-1:], unfinished)
    starts = starts[:-1]
    labelled = kind[starts] == LABEL
    left = starts + labelled
    ranged = (kind[left] == NUMBER) & tokens.compares[left + 1] & (left + 1 < closing)
    within = np.ones(len(tokens), bool)
    for outside in (starts[labelled], left[ranged], left[ranged] + 1, closing, closing + 1):
        within[outside] = False
    row = np.repeat(np.arange(len(starts), dtype=np.int32), closing + 2 - starts)
    tokens.refuse(starts[row[within & (tokens.compares | (kind == LABEL))]], unfinished)
    variables, coefficients, constants = _terms(tokens, within)

    side = tokens.numbers(closing + 1, bounds=True)
    lower = np.where(kind[closing] == AT_MOST, -np.inf, side)
    upper = np.where(kind[closing] == AT_LEAST, np.inf, side)
    opening, sense = left[ranged] + 1, kind[closing[ranged]]
    tokens.refuse(
        opening[(kind[opening] != sense) | (sense == EQUAL)],
        "the two comparisons do not make a range. Write it as  1 <= x + y <= 3.",
    )
    other_side = tokens.numbers(left[ranged], bounds=True)
    lower[ranged] = np.where(sense == AT_MOST, other_side, lower[ranged])
    upper[ranged] = np.where(sense == AT_LEAST, other_side, upper[ranged])
    if len(constants):
        shift = exact_sums(row[constants], -tokens.numbers(constants), len(starts))
        lower, upper = exact_add(lower, shift), exact_add(upper, shift)

    names = np.full(len(starts), "", object)
    labels = tokens.words.spelt(tokens.words.ids[tokens.position[starts[labelled]]])
    names[labelled] = [label.removesuffix(":") for label in labels]
    entries = row[variables], tokens.position[variables], coefficients
    return ParsedRows(names=names.tolist(), lower=lower, upper=upper, entries=entries)


def parse_bounds(tokens: Tokens) -> ParsedBounds:
    """Bounds of the form ``[number <=] name [<= number]`` or ``name free``."""
    name, number = (tokens.kind == NAME) & ~tokens.signed, tokens.kind == NUMBER
    keyword = name & shifted(name, -1) & ~tokens.opens_line
    keyword[keyword] = tokens.words.among(tokens.position[keyword], ["FREE"]) == 0
    name &= ~keyword
    free = np.flatnonzero(name & shifted(keyword, 1))
    left = np.flatnonzero(name & shifted(tokens.compares, -1) & shifted(number, -2))
    right = np.flatnonzero(name & shifted(tokens.compares, 1) & shifted(number, 2))
    parts = np.concatenate([free + 1, left - 2, left - 1, right + 1, right + 2])
    uses = np.bincount(parts, minlength=len(tokens))
    uses[free] = uses[left] = uses[right] = 1
    tokens.refuse(
        uses != 1, "{word} is not part of a bound. Write one as  0 <= x <= 4,  x = 1  or  x free."
    )
    variables = np.concatenate([left, right])
    order = np.argsort(variables, kind="stable")
    positions = tokens.position[variables[order]]
    values = tokens.numbers(np.concatenate([left - 2, right + 2])[order], bounds=True)
    on_left, on_right = tokens.kind[left - 1], tokens.kind[right + 1]
    is_lower = np.concatenate([on_left != AT_LEAST, on_right != AT_MOST])[order]
    is_upper = np.concatenate([on_left != AT_MOST, on_right != AT_LEAST])[order]
    return ParsedBounds(
        lower=(positions[is_lower], values[is_lower]),
        upper=(positions[is_upper], values[is_upper]),
        free=tokens.position[free],
    )


def parse_list(tokens: Tokens) -> Array:
    """The positions of the names under Binary or General."""
    tokens.refuse(
        (tokens.kind != NAME) | tokens.signed,
        "{word} stands in a list of variables, but is no name or follows a sign. "
        "A name cannot begin with a digit or hold any of + - * ^ : < > =.",
    )
    return tokens.position


def without_scip_products(tokens: Tokens) -> tuple[Tokens, str, Tokens]:
    """Take the products out of the row in which SCIP keeps an objective's, if there is one.

    Returns the other tokens, the row's name, and the bracket with the products.
    """
    none = tokens, "", tokens[:0]
    brackets = np.flatnonzero((tokens.kind == OPEN) | (tokens.kind == CLOSE))
    if tokens.kind[brackets].tolist() != [OPEN, CLOSE]:
        return none
    start, end = brackets[0], brackets[1] + 1
    before, bracket = tokens[max(start - 3, 0) : start], tokens[start:end]
    if before.kind.tolist() != [LABEL, NUMBER, NAME] or not tokens.compares[end : end + 1].any():
        return none
    operator = np.isin(bracket.kind, (TIMES, POWER))
    factor = shifted(operator, 1) | shifted(operator, -1)
    coefficient = (bracket.kind == NUMBER) & shifted(bracket.kind == NAME, 1)
    coefficient &= ~shifted(bracket.signed, 1)
    if not (operator | factor | coefficient)[1:-1].all():
        return none
    others = np.delete(np.arange(len(tokens)), np.s_[start:end])
    return tokens[others], tokens.words.text(before.position[0]).removesuffix(":"), bracket
