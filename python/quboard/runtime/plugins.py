"""What installed packages add to Quboard through entry points."""

from __future__ import annotations

from typing import Any

from quboard.errors import InputError, one_line


def entry_points(group: str) -> dict[str, Any]:
    """A group's entry points by name, none of them loaded."""
    import importlib.metadata

    return {point.name: point for point in importlib.metadata.entry_points(group=group)}


def load_plugin(point: Any) -> Any:
    """What an entry point names. One that fails to load is refused with the cause."""
    try:
        return point.load()
    except Exception as error:
        raise InputError(
            f"The plugin {point.name} ({point.value}) cannot be loaded: "
            f"{type(error).__name__}: {one_line(error, 150)}. Repair or uninstall its package."
        ) from error
