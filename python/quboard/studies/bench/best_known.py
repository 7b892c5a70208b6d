"""Read a table of best known values, families and sizes, and give each instance its own."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from quboard import limits
from quboard.core.problem import Problem
from quboard.errors import InputError, printable
from quboard.formats.capacity import Capacity
from quboard.formats.files import (
    COMPRESSED_SUFFIXES,
    PathLike,
    read_input,
    shown_name,
    without_compression,
)
from quboard.formats.tables import Numbers, Row, Table, quoted, whole_number
from quboard.runtime.events import Note, emit
from quboard.studies.bench.instances import Instance, ReferenceValue, file_of
from quboard.studies.bench.recorded import RecordedProblem

_NAME_COLUMNS, _VALUE_COLUMNS = ("file", "instance"), ("best", "optimum")
_NO_VALUE = ("", "-", "?", "na", "n/a", "nan", "none", "null", "unknown", "infeasible", "unbounded")
_HEADER_LINES, _MOST_COLUMNS = 30, 100
_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass(frozen=True)
class BestEntry:
    """A line of the table."""

    name: str
    value: float | None
    place: str
    """Where a message should say that it stands."""
    sense: str = ""
    family: str = ""
    size: float | None = None
    doubt: str = ""
    """The value as it is written, if its point or comma may mark thousands."""
    is_unusual: bool = False
    """Whether that is a point between semicolons, where decimals usually have a comma."""


def with_best_known(
    instances: list[Instance], given: PathLike | Mapping[str, float]
) -> list[Instance]:
    """The instances with their values from a file, or from a dict by name."""
    matches = matching_entries(instances, given)
    return [with_entries(each, found) for each, found in zip(instances, matches, strict=True)]


def matching_entries(
    instances: list[Instance], given: PathLike | Mapping[str, float]
) -> list[list[BestEntry]]:
    if isinstance(given, Mapping):
        source, folder = "best", Path()
        values = {k: limits.finite(f"The best value of {k}", value) for k, value in given.items()}
        entries = [BestEntry(str(name), value, source) for name, value in values.items()]
    else:
        source, folder = shown_name(given), Path(given).parent
        entries = read_entries(given)
    matches = list(_matches(instances, entries, folder))
    if not any(matches):
        raise InputError(
            f"{source} names none of the instances, such as {instances[0].name}. "
            "Give each one's name or path in the column file."
        )
    return matches


def _matches(
    instances: list[Instance], entries: list[BestEntry], folder: Path
) -> Iterator[list[BestEntry]]:
    """For each instance, the entries with its path or, failing that, with its name."""
    by_name, by_path = defaultdict(list), defaultdict(list)
    for entry in entries:
        path = Path(entry.name.replace("\\", "/"))
        by_name[_composed(path.name)].append(entry)
        for whole in {os.path.abspath(folder / path), os.path.abspath(path)}:  # noqa: PTH100
            by_path[whole].append(entry)
    files = [file_of(instance.problem) for instance in instances]
    uses = Counter(file.name for file in set(files) if file)
    for instance, file in zip(instances, files, strict=True):
        exact = by_path[os.path.abspath(file)] if file else []  # noqa: PTH100
        # Where two files have one name, only the path tells whose value it is.
        if exact or (file and uses[file.name] > 1):
            yield exact
        else:
            named = (by_name[_composed(name)] for name in _names(instance, file) if name)
            yield next(filter(None, named), [])


def _names(instance: Instance, file: Path | None) -> list[str]:
    """What a table may call an instance: zipped or not, without an extension, or by its size."""
    if file is None:
        return [instance.name, instance.problem.source or ""]
    unzipped = without_compression(file.name)
    zipped = [unzipped + suffix for suffix in COMPRESSED_SUFFIXES]
    return [instance.name, file.name, unzipped, *zipped, Path(unzipped).stem]


def _composed(name: str) -> str:
    """macOS spells the accents in a file's name otherwise than a keyboard does."""
    return unicodedata.normalize("NFC", name)


def with_entries(instance: Instance, entries: list[BestEntry]) -> Instance:
    """The instance with what its lines of a table say."""
    if placed := next((entry for entry in entries if entry.family), None):
        instance = replace(instance, family=printable(placed.family), size=placed.size)
    valued = [entry for entry in entries if entry.value is not None]
    if not valued or not instance.problem.optimises:
        return instance
    sense = "max" if instance.problem.maximise else "min"
    for entry in valued:
        if entry.doubt:
            _settle_doubt(instance, entry)
        if entry.value != valued[0].value:
            raise InputError(f"{entry.place}: {instance.name} has a second best value. Keep one.")
        if entry.sense in ("min", "max") and entry.sense != sense:
            raise InputError(
                f"{entry.place}: the sense of {instance.name} is {entry.sense}, but it was read as "
                f"{sense}. Correct the table or, for a QUBO file, give --{entry.sense}imise."
            )
    return replace(instance, best_known=ReferenceValue.typed(valued[0].value or 0, "best known"))


def _settle_doubt(instance: Instance, entry: BestEntry) -> None:
    """A value such as 59.215 is a decimal only if the instance can have such a value."""
    doubt = f"{entry.place}: the {'point' if '.' in entry.doubt else 'comma'} in "
    doubt += f"{quoted(entry.doubt)} may mark decimals or thousands"
    has_decimals = not float(entry.value or 0).is_integer()
    if (has_decimals or entry.is_unusual) and _has_whole_values(instance.problem):
        raise InputError(
            f"{doubt}, and {instance.name} has only whole values. Write the number with no mark."
        )
    if entry.is_unusual:
        emit(Note(f"{doubt}. It is read as decimals; for thousands, leave it out."))


def _has_whole_values(problem: Problem) -> bool:
    """Whether its variables and all its numbers are known to be whole."""
    if isinstance(problem, RecordedProblem) or problem.has_continuous:
        return False
    return all(
        (np.mod(each[np.isfinite(each)], 1) == 0).all() for each in problem.defining_arrays()
    )


def read_entries(path: PathLike) -> list[BestEntry]:
    capacity = Capacity.of_table("a table of best values", limits.RUNS, _MOST_COLUMNS)
    table = Table.of(read_input(path, capacity), shown_name(path))
    header, columns = _header(table)
    rows = [row for row in table.after(header).rows() if row.cells != header.cells]
    width, reader, entries = len(header.cells), Numbers(table), []
    shows_decimals = False
    for row in rows:
        if len(row.cells) > width:
            table.require_width(row, width, f"the header's {width}")
        cells = dict(zip(columns, row.cells, strict=False))
        name, written = cells.get("file", ""), cells.get("best", "")
        has_value = written.lower() not in _NO_VALUE
        if has_value:
            reader.add(written, row.line)
        place = f"{table.name}, line {row.line}"
        entry = BestEntry(name, None, place, cells.get("sense", "").lower()[:3])
        if _THOUSANDS.fullmatch(written):
            is_unusual = table.separator == ";" and "." in written
            entry = replace(entry, doubt=written, is_unusual=is_unusual)
        elif "." in written or "," in written:
            shows_decimals = True
        entries.append((_placed(entry, cells.get("family", ""), cells.get("size")), has_value))
    values = iter(reader.array().tolist())
    read = [replace(each, value=next(values)) if valued else each for each, valued in entries]
    # One value such as 0.5 or 1234.567 shows what the mark means in all.
    return [replace(each, doubt="") for each in read] if shows_decimals else read


def _placed(entry: BestEntry, family: str, size: str | None) -> BestEntry:
    if not family or size is None:
        return replace(entry, family=family)
    number = None if _THOUSANDS.fullmatch(size) else whole_number(size)
    if number is None or number <= 0:
        fault = f"the size {quoted(size)} is not a plain whole number above 0"
        emit(Note(f"{entry.place}: {fault}, so the family is unused."))
        return entry
    return replace(entry, family=family, size=number)


def _header(table: Table) -> tuple[Row, list[str]]:
    """The line that names the columns, and their names with the two needed as file and best."""
    rows = table.head(_HEADER_LINES)
    for row in rows:
        columns = [cell.lower() for cell in row.cells]
        name = next((each for each in _NAME_COLUMNS if each in columns), None)
        value = next((each for each in _VALUE_COLUMNS if each in columns), None)
        if name is None or (value is None and "family" not in columns):
            continue
        if repeated := [each for each in (name, value) if each and columns.count(each) > 1]:
            raise table.fault(row.line, f"two columns are called {repeated[0]}. Keep one.")
        return row, [{name: "file", value: "best"}.get(each, each) for each in columns]
    raise InputError(
        f"{printable(table.name)} has no columns called file and best: it begins "
        f"{quoted(', '.join(rows[0].cells))}. Name them in its first line."
    )
