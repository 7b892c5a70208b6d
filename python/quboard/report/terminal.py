"""Put a view on a terminal, into plain text, or into a notebook."""

from __future__ import annotations

import io
import sys
from typing import Any

from rich.console import Console
from rich.text import Text

from quboard.report.words import View

WIDTH = 80
"""The width of tables anywhere but on a terminal."""


def _print(view: View, **options: Any) -> Console:
    # Without markup, a name such as x[red] stays text.
    console = Console(markup=False, highlight=False, emoji=False, force_jupyter=False, **options)
    for part in view:
        # A board, or a command to copy, stays on its line.
        unbroken = isinstance(part, Text) and bool(part.no_wrap)
        console.print(part, soft_wrap=unbroken)
    return console


def show(view: View) -> None:
    if sys.stdout.isatty():
        _print(view)
    else:
        sys.stdout.write(as_text(view) + "\n")


def as_text(view: View) -> str:
    text = io.StringIO()
    _print(view, file=text, width=WIDTH, color_system=None)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(view: View) -> str:
    console = _print(view, file=io.StringIO(), width=100, record=True)
    return console.export_html(
        inline_styles=True, code_format='<pre style="line-height:1.2">{code}</pre>'
    )
