"""The base of a solver's own options, which reads them from what a user gave."""

from __future__ import annotations

import dataclasses
import difflib
import typing
from collections.abc import Mapping
from typing import Any, Self

from quboard.errors import InputError, one_line, unknown_name

_OF_EVERY_RUN = (
    "reads",
    "threads",
    "target",
    "time_limit",
    "seed",
    "weights",
    "formulation",
    "gap",
    "start",
    "on_solution",
    "pool",
    "distance",
)
"""Keywords that are no solver's own, and that a misspelt option may have meant."""


@dataclasses.dataclass(frozen=True)
class Options:
    """A solver's own options.

    A solver's module subclasses this as a frozen dataclass named ``Options``, with a type and a
    default for each field. ``__post_init__`` may refuse a value with an InputError.
    """

    @classmethod
    def parse(cls, solver: str, given: Mapping[str, Any]) -> Self:
        """Options from a user's values, each converted to its field's type."""
        names = [field.name for field in dataclasses.fields(cls)]
        types = typing.get_type_hints(cls)
        for name in given:
            if name not in names:
                raise unknown_option(solver, name, names)
        return cls(**{name: converted(name, value, types[name]) for name, value in given.items()})

    @property
    def is_dry_run(self) -> bool:
        """Whether these options keep a paid solver from sending its jobs."""
        return bool(getattr(self, "dry_run", False))

    @property
    def voiding(self) -> tuple[str, ...]:
        """The names of the options that could make the solver's proofs and bounds false."""
        return ()

    @property
    def paid(self) -> bool:
        """Whether these options make a free solver send jobs that cost money."""
        return False

    def paid_jobs(self) -> int | None:
        """The jobs that a paid run may send without ``--paid-jobs``. With None, all it plans."""
        return None


def unknown_option(
    solver: str, name: str, known: list[str], *, is_native: bool = False
) -> InputError:
    """The error for an option that a solver would ignore. Native ones are too many to list."""
    refusal = f"{solver} takes no {name}."
    meant = difflib.get_close_matches(name, [*known, *_OF_EVERY_RUN], n=1, cutoff=0.7)
    if meant and meant[0] != name and meant[0] in _OF_EVERY_RUN:
        return InputError(f"{refusal} Did you mean {meant[0]}?")
    if is_native:
        remedy = f"Did you mean {meant[0]}?" if meant else "Its manual lists its native options."
        return InputError(f"{refusal} Unknown option {name!r}. {remedy}")
    if not known:
        return InputError(f"{refusal} Leave it out.")
    return InputError(f"{refusal} {unknown_name('option', name, known)}")


def converted(name: str, value: Any, wanted: Any) -> Any:
    """An option's value as the type that is wanted."""
    import pydantic

    config = pydantic.ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    try:
        return pydantic.TypeAdapter(wanted, config=config).validate_python(value)
    except pydantic.ValidationError as error:
        cause = error.errors()[0]["msg"].replace("Input should", "It should")
        raise InputError(f"The option {name} is {one_line(repr(value), 40)}. {cause}.") from None
