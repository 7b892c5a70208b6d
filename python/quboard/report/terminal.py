"""Show any result: on a terminal, as plain text, or in a notebook."""

from __future__ import annotations

import io
import sys
from typing import Any

from rich.console import Console, Group

from quboard.report import answers, experiments

# By name, so that showing one kind of result does not import the studies behind the others.
_VIEWS: dict[str, Any] = {
    "Result": answers.result,
    "Comparison": answers.comparison,
    "Verification": answers.verification,
    "SolverList": answers.solver_list,
    "Count": answers.count,
    "SampleResult": lambda run: experiments.study([run]),
    "Study": lambda study: experiments.study(study.runs),
    "Embeddings": experiments.embeddings,
    "Tuning": experiments.tuning,
    "Audit": experiments.audit,
}


def _print(result: object, **options: Any) -> Console:
    # Without markup, a name such as x[red] stays text.
    console = Console(markup=False, highlight=False, emoji=False, force_jupyter=False, **options)
    console.print(Group(*_VIEWS[type(result).__name__](result)), crop=False)
    return console


def show(result: object) -> None:
    if sys.stdout.isatty():
        _print(result)
    else:
        sys.stdout.write(as_text(result) + "\n")


def as_text(result: object) -> str:
    text = io.StringIO()
    _print(result, file=text, width=1000, color_system=None)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(result: object) -> str:
    console = _print(result, file=io.StringIO(), width=120, record=True)
    return console.export_html(
        inline_styles=True, code_format='<pre style="line-height:1.2">{code}</pre>'
    )
