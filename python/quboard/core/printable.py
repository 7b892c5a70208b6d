"""The base of every result that prints as the command line shows it."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, Literal

Medium = Literal["text", "html"]


class Printable:
    """Prints, and shows in a notebook. The package gives it its ``render`` when it is imported."""

    render: ClassVar[Callable[[Printable, Medium], str]]

    def __str__(self) -> str:
        return Printable.render(self, "text")

    def _repr_html_(self) -> str:
        return Printable.render(self, "html")
