"""Every public name says what it is, and what each of its parameters means."""

import inspect
import re

import pytest
import quboard
from quboard.core.printable import Printable

# A result is handed back and never built, so its fields are no parameters of a user's.
CALLED = [
    name
    for name in quboard.__all__
    if not isinstance(public := getattr(quboard, name), type)
    or not issubclass(public, Printable | Exception)
]


@pytest.mark.parametrize("name", quboard.__all__)
def test_a_public_name_has_a_docstring_of_its_own(name):
    docstring = getattr(quboard, name).__doc__
    # A dataclass without one is given its signature.
    assert docstring and not docstring.startswith(f"{name}(")


@pytest.mark.parametrize("name", CALLED)
def test_every_parameter_is_explained(name):
    public = getattr(quboard, name)
    section = inspect.getdoc(public).partition("Args:")[2]
    explained = re.findall(r"^    \**(\w+):", section, re.MULTILINE)
    explained += re.findall(r"``(\w+)``", section)
    assert [each for each in inspect.signature(public).parameters if each not in explained] == []
