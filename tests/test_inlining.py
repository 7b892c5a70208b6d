"""Helpers and kernels compute what the same code computes in Python."""

from collections import namedtuple
from typing import NamedTuple

import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError
from quboard.engines import inlining
from quboard.engines.compiled import copy_into, helper


class Shelf(NamedTuple):
    places: np.ndarray
    values: np.ndarray
    scale: float


def test_a_helper_is_translated_once_for_any_kind_of_index(monkeypatch):
    translated, translate = [], inlining._translate
    monkeypatch.setattr(inlining, "_translate", lambda *a: translated.append(a) or translate(*a))

    @helper
    def scaled(shelf, place):
        shelf.values[place] *= shelf.scale
        return shelf.values[place]

    def total(one, other):
        result = scaled(one, 0) + scaled(other, -1)
        for turn, place in enumerate(one.places):
            result += scaled(other if turn % 2 else one, place)
        return result

    def shelves():
        return [Shelf(np.array([2, 1, 2], np.uint32), np.arange(1.0, 4), k) for k in (0.1, 7.0)]

    assert njit(total)(*shelves()) == total(*shelves())
    assert len(translated) == 1


def test_only_contiguous_arrays_of_one_type_are_copied():
    copy, room = njit(lambda source, room: copy_into(source, room)), np.zeros(4)
    copy(np.array([1.0, 2, 3]), room)
    assert room.tolist() == [1, 2, 3, 0]
    for source in (np.ones(3, np.float32), np.ones(6)[::2]):
        with pytest.raises(TypingError):
            copy(source, room)


def test_tuples_of_one_name_keep_their_own_fields():
    @helper
    def width(span):
        return span.high - span.low

    rising, falling = namedtuple("Span", "low high"), namedtuple("Span", "high low")
    widths = njit(lambda one, other: (width(one), width(other)))
    assert widths(rising(1, 5), falling(7, 4)) == (4, 3)
