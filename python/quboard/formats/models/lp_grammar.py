"""The grammar of an LP file's sections: the objective, constraints, bounds, lists and sets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from quboard.core.arrays import repeated
from quboard.core.exact import Array
from quboard.formats.models.draft import unsupported
from quboard.formats.models.lp_tokens import (
    ARROW,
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
from quboard.formats.models.sums import Entries, exact_add, exact_sums, exact_total

_ROW_FORM = "Write a constraint as in  name: 2 x + y <= 3, with its variables on the left."
_INDICATOR_FORM = "this is no indicator constraint. Write one as  name: b = 1 -> x + y <= 3."
_NO_PARTNER = -1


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
    products: tuple[Array, Array, Array, Array]
    """Each product's row, its coefficient and its two variables."""
    conditions: tuple[Array, Array, Array]
    """Each indicator's row, its switch, and the value at which that is on."""


@dataclass(frozen=True)
class ParsedSets:
    """The ordered sets, with each member's set, weight and position in the file."""

    names: list[str]
    order: Array
    members: tuple[Array, Array, Array]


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
    tokens, partner = _with_products_joined(tokens)
    variables, coefficients, constants = _terms(tokens, np.ones(len(tokens), bool))
    positions, partner = tokens.position[variables], partner[variables]
    linear = partner == _NO_PARTNER
    return ParsedObjective(
        variables=positions[linear],
        costs=coefficients[linear],
        products=(positions[~linear], partner[~linear], coefficients[~linear]),
        constant=exact_total(tokens.numbers(constants)),
    )


def _with_products_joined(tokens: Tokens) -> tuple[Tokens, Array]:
    """The tokens with only the first factor of a product, and for each where its partner stands."""
    kind, partner = tokens.kind, np.full(len(tokens), _NO_PARTNER, np.int32)
    if not ((kind >= OPEN) & (kind <= POWER)).any():
        return tokens, partner
    after_name, unsigned_next = shifted(kind, -1) == NAME, ~shifted(tokens.signed, 1)
    times = (kind == TIMES) & after_name & (shifted(kind, 1) == NAME) & unsigned_next
    squared = (kind == POWER) & after_name & (shifted(kind, 1) == NUMBER) & unsigned_next
    squared &= shifted(tokens.value, 1) == 2
    operator = times | squared
    tokens.refuse(
        (((kind == TIMES) | (kind == POWER)) & ~operator) | (operator & shifted(operator, -2)),
        "LP has products of two variables only. Write them as  2 x * y  or  3 x ^ 2.",
    )
    partner[shifted(times, 1)] = tokens.position[shifted(times, -1)]
    partner[shifted(squared, 1)] = tokens.position[shifted(squared, 1)]
    tokens, in_brackets = _with_brackets_applied(tokens)
    kept = np.flatnonzero(~operator & ~shifted(operator, -1) & ~in_brackets)
    return tokens[kept], partner[kept]


def _with_brackets_applied(tokens: Tokens) -> tuple[Tokens, Array]:
    """The tokens with the sign and divisor of ``- [ ] / 2`` in their values, and which are that."""
    kind = tokens.kind
    brackets = np.flatnonzero((kind == OPEN) | (kind == CLOSE))
    unmatched = "the bracket {word} has no partner. Write products as  [ 2 x * y ]."
    tokens.refuse(brackets[kind[brackets] != np.resize([OPEN, CLOSE], len(brackets))], unmatched)
    if len(brackets) % 2:
        tokens.refuse(brackets[-1:], unmatched)
    opening, closing = brackets[::2], brackets[1::2]
    bracket, rank = repeated(closing - opening)
    inside = opening[bracket] + rank
    tokens.refuse(opening[bracket[tokens.compares[inside] | (kind[inside] == LABEL)]], unmatched)

    begins_sum = shifted(tokens.compares | (kind == LABEL) | (kind == ARROW), -1)
    begins_sum |= shifted(tokens.compares, -2) & (shifted(kind, -1) == NUMBER) & tokens.opens_line
    begins_sum[0] = True
    tokens.refuse(
        opening[~(tokens.signed | begins_sum)[opening]],
        "a sign is missing before the bracket. Add it.",
    )
    is_two = (kind == NUMBER) & (tokens.value == 2)
    halved = shifted(kind == DIVIDE, 1)[closing] & shifted(is_two, 2)[closing]
    after = closing + np.where(halved, 3, 1)
    after = after[after < len(tokens)]
    tokens.refuse(
        after[~(tokens.signed | tokens.compares)[after]],
        "only / 2, a sign or a comparison may follow a bracket, not {word}.",
    )

    value, signed, opens_line = tokens.value.copy(), tokens.signed.copy(), tokens.opens_line.copy()
    value[inside] *= (value[opening] / np.where(halved, 2, 1))[bracket]
    signed[opening + 1] = True
    opens_line[opening + 1] |= opens_line[opening]
    used_up = np.zeros(len(tokens), bool)
    used_up[brackets] = used_up[closing[halved] + 1] = used_up[closing[halved] + 2] = True
    return replace(tokens, value=value, signed=signed, opens_line=opens_line), used_up


def _without_conditions(tokens: Tokens) -> tuple[Tokens, Tokens, Array]:
    """Take out each ``switch = 1 ->``. Returns the other tokens, the switches and their values."""
    arrows, kind = np.flatnonzero(tokens.kind == ARROW), tokens.kind
    if not len(arrows):
        return tokens, tokens[:0], np.empty(0)
    tokens.refuse(
        arrows[tokens.words.among(tokens.position[arrows], ["->", "-->"]) < 0],
        unsupported("the arrow {word}, only ->"),
    )
    tokens.refuse(arrows[(arrows < 3) | (arrows == len(tokens) - 1)], _INDICATOR_FORM)
    switch, when = arrows - 3, tokens.value[arrows - 1]
    is_formed = (kind[switch] == NAME) & ~tokens.signed[switch] & (kind[switch + 1] == EQUAL)
    is_formed &= (kind[switch + 2] == NUMBER) & ((when == 0) | (when == 1))
    is_formed &= (tokens.opens_line | (shifted(kind, -1) == LABEL))[switch]
    tokens.refuse(arrows[~is_formed], _INDICATOR_FORM)
    kept, opens_line = np.ones(len(tokens), bool), tokens.opens_line.copy()
    kept[switch[:, None] + np.arange(4)] = False
    opens_line[arrows + 1] = True
    return replace(tokens, opens_line=opens_line)[kept], tokens[switch], when


def parse_rows(tokens: Tokens) -> ParsedRows:
    """Constraints as ``[label:] [switch = 1 ->] [number <=] terms <= number``, or with = or >=."""
    tokens = _with_labels_joined(tokens)
    tokens.refuse(
        (tokens.kind == COLON) & (shifted(tokens.kind, -1) == LABEL),
        "an ordered set stands among the constraints. Put it under the heading SOS.",
    )
    tokens, switches, when = _without_conditions(tokens)
    tokens, partner = _with_products_joined(tokens)
    kind = tokens.kind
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
    conditional = _conditional_rows(switches, tokens.position, left)
    of_term, positions, partner = row[variables], tokens.position[variables], partner[variables]
    paired = np.flatnonzero(partner != _NO_PARTNER)
    linear = partner == _NO_PARTNER if len(paired) else slice(None)
    return ParsedRows(
        names=names.tolist(),
        lower=lower,
        upper=upper,
        entries=(of_term[linear], positions[linear], coefficients[linear]),
        products=(of_term[paired], coefficients[paired], positions[paired], partner[paired]),
        conditions=(conditional, switches.position, when),
    )


def _conditional_rows(switches: Tokens, positions: Array, left: Array) -> Array:
    """The row of each switch, which must stand just before the token at ``left`` of that row."""
    following = np.searchsorted(positions, switches.position)
    switches.refuse(
        ~np.isin(following, left) | (np.diff(following, prepend=-1) == 0), _INDICATOR_FORM
    )
    return np.searchsorted(left, following)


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
    """The positions of the names under Binary, General or Semi-continuous."""
    tokens.refuse(
        (tokens.kind != NAME) | tokens.signed,
        "{word} stands in a list of variables, but is no name or follows a sign. "
        "A name cannot begin with a digit or hold any of + - * ^ : < > =.",
    )
    return tokens.position


def parse_sets(tokens: Tokens) -> ParsedSets:
    """Ordered sets of the form ``[label:] S1:: name:weight name:weight``, or with S2."""
    kind, colon = tokens.kind, tokens.kind == COLON
    is_word = ((kind == NAME) | (kind == NUMBER)) & ~tokens.signed & shifted(colon, 1)
    is_head = is_word & shifted(colon, 2)
    heads, labels = np.flatnonzero(is_head), np.flatnonzero(is_word & shifted(is_head, 2))
    is_member = is_word & (kind == NAME) & (shifted(kind, 2) == NUMBER)
    members = np.flatnonzero(is_member & (np.cumsum(is_head) > 0))
    parts = [first + k for first in (heads, members) for k in range(3)] + [labels, labels + 1]
    tokens.refuse(
        np.bincount(np.concatenate(parts), minlength=len(tokens)) != 1,
        "{word} is not part of an ordered set. Write one as  name: S1:: x:1 y:2.",
    )
    order = tokens.words.among(tokens.position[heads], ["S1", "S2"]) + 1
    tokens.refuse(heads[order == 0], "{word} is no type of ordered set. Write S1 or S2.")
    names = np.full(len(heads), "", object)
    spelt = tokens.words.spelt(tokens.words.ids[tokens.position[labels]])
    names[np.searchsorted(heads, labels)] = spelt
    of_set, weights = np.searchsorted(heads, members) - 1, tokens.numbers(members + 2)
    return ParsedSets(names.tolist(), order, (of_set, weights, tokens.position[members]))
