"""From a command line's words to Python's: the flags in a message, and an option's value.

Messages are written once, with the flags.
"""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from quboard.errors import QuboardError

_RENAMED = {
    "--block": "blocked",
    "--from": "sample_from",
    "--json": "to_json()",
    "--maximise or --minimise": "maximise",
    "--pin": "pins",
    "--plot": "the picture",
    "--solver LABEL=NAME": 'solvers={"LABEL": "NAME"}',
    "--step NAME=VALUE": "step={NAME: VALUE}",
    "--tight-weights": "tight=True",
    "--weight": "weights",
}
"""Any other flag is its keyword, with hyphens for underscores."""
_OF_SHELL_COMMANDS = ("--force", "--list", "--project", "--upgrade")
"""These stand in commands that the user is told to type, such as pip's."""
_WORDS = {"true": True, "false": False, "none": None, "null": None}

_FLAG = re.compile(
    rf"""(?<![^\s(]) (?P<flag> {"|".join(map(re.escape, _RENAMED))} | --[A-Za-z][\w-]* ) (?![\w-])
    (?: [ ] (?P<name> \S+ ) = (?P<named_value> \d+ (?:\.\d+)? )
      | [ ] (?P<number> \d+ (?:\.\d+)? )
      | [ ] FILE
      | (?: (?<=--layout) | (?<=--encoding) | (?<=--formulation) | (?<=--bit-order) )
        [ ] (?! (?:and|or|is|if)\b ) (?P<word> [a-z-]+ )
    )?""",
    re.VERBOSE,
)


def in_keywords(message: str, users_texts: Sequence[str] = ()) -> str:
    """A message with keywords for its flags. What looks like one in a user's own text stays.

    >>> in_keywords("Raise --time-limit, or give --layout edges.")
    'Raise time_limit, or give layout="edges".'
    """

    def keyword(found: re.Match[str]) -> str:
        flag = found["flag"]
        if flag in _OF_SHELL_COMMANDS or any(flag in text for text in users_texts):
            return found[0]
        name = _RENAMED.get(flag) or flag.removeprefix("--").replace("-", "_")
        if found["name"]:
            return f'{name}={{"{found["name"]}": {found["named_value"]}}}'
        if found["word"]:
            return f'{name}="{found["word"]}"'
        return f"{name}={found['number']}" if found["number"] else name

    return _FLAG.sub(keyword, message)


@contextlib.contextmanager
def naming_keywords(users_texts: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except QuboardError as error:
        error.args = (in_keywords(str(error), users_texts),)
        raise


def literal(text: str) -> Any:
    """A number, a truth value or a list where the text is one, and otherwise the text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text
