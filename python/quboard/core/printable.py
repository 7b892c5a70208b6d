"""The base of every result that prints as the command line shows it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Literal

Medium = Literal["text", "html"]


class Printable:
    """Prints, and shows in a notebook. The package gives it its ``render`` when it is imported.

    A subclass's ``to_json`` names its fields, which may hold arrays, fractions and dataclasses.
    It becomes ``_json_fields``, so that no result can hand those to a caller as JSON.
    """

    render: ClassVar[Callable[[Printable, Medium], str]]

    def __init_subclass__(cls) -> None:
        if "to_json" in vars(cls):
            cls._json_fields = cls.to_json  # type: ignore[method-assign]
            del cls.to_json

    def _json_fields(self) -> dict[str, Any]:
        """By default all fields, with a problem as its description."""
        from quboard.core.problem import Problem

        described = {k: v.describe() for k, v in vars(self).items() if isinstance(v, Problem)}
        return {"schema": 1, **vars(self), **described}

    def to_json(self) -> dict[str, Any]:
        """What ``--json`` writes, as plain data that ``json.dumps`` takes."""
        from quboard.core.json_data import json_data

        return dict(json_data(self._json_fields()))

    def to_json_bytes(self) -> bytes:
        """The same as a line of JSON, made without a Python number for each value of an array."""
        from quboard.core.json_data import json_bytes

        return json_bytes(self._json_fields())

    def __str__(self) -> str:
        return Printable.render(self, "text")

    def _repr_html_(self) -> str:
        return Printable.render(self, "html")
