"""The errors that Quboard raises. Each message gives the cause, then the remedy."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator, Sequence

_LISTED_NAMES = 25


class QuboardError(Exception):
    """Base of every error that Quboard raises on purpose."""

    exit_code = 2


class InputError(QuboardError, ValueError):
    """A problem, file or option that cannot be used."""


class TooLarge(InputError):
    """A job past one of the stated limits."""


class NoLinearForm(InputError):
    """A part of a model that only a solver with that kind of constraint can take."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


class NoVerdict(QuboardError):
    """The limits ran out before there was anything to report."""

    exit_code = 3


class SolverError(QuboardError):
    """A solver crashed, refused the job, or gave a wrong answer."""

    exit_code = 4


class FalseProof(SolverError):
    """A solver claimed an optimum, or that there is no solution, and is known to be wrong."""


class SolverUnavailable(SolverError):
    """A solver is not installed, not set up, or not licensed for the job."""


@contextlib.contextmanager
def naming_solver(solver: str) -> Iterator[None]:
    """Put the solver's name before its errors, which are worded to follow one."""
    try:
        yield
    except SolverError as error:
        error.args = (f"{solver} {error}",)
        raise


@contextlib.contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Put a file's name before the refusals of its contents."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the likeliest meant."""
    names = list(known)
    in_lower_case = {each.lower(): each for each in names}
    close = difflib.get_close_matches(str(name).lower(), in_lower_case, n=1)
    guess = f" Did you mean {in_lower_case[close[0]]}?" if close else ""
    listed = and_more(", ".join(names[:_LISTED_NAMES]), len(names) - _LISTED_NAMES)
    choices = f"Choose from {listed}." if names else "There is none here."
    return InputError(f"Unknown {what} {name!r}.{guess} {choices}")


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: 1 pin, 2 pins."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def and_more(text: str, left_out: int) -> str:
    """A list that was cut short, with how many it leaves out, if any."""
    return f"{text} and {left_out:,} more" if left_out > 0 else text


def one_line(text: object, most: int = 300) -> str:
    """Text from a library or a file, made fit for a one-line message."""
    line = " ".join(str(text).split())
    return line if len(line) <= most else line[:most] + "..."


def printable(text: object) -> str:
    """Text with its control characters spelt out, so that a name cannot act on a terminal."""
    plain = str(text)
    if plain.isprintable():
        return plain
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in plain)


def shown(text: object, most: int = 60) -> str:
    """A user's name or word, made short and safe for a message."""
    return printable(one_line(text, most))


def some_names(names: Sequence[str]) -> str:
    """The first few of some names, for a message."""
    listed = [printable(name) for name in names[:3]]
    if len(names) > 3:
        listed.append(f"{len(names) - 3:,} more")
    return listed[0] if len(listed) == 1 else f"{', '.join(listed[:-1])} and {listed[-1]}"
