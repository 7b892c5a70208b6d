"""One solver at several efforts: entering it so, and finding such solvers in a study."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real

from quboard.core.json_data import for_the_record
from quboard.errors import InputError
from quboard.studies.bench.entrants import Entrant, takers_of
from quboard.studies.bench.identity import digest
from quboard.studies.bench.series import grouped


@dataclass(frozen=True)
class Ladder:
    """Entrants that differ only in one number, and perhaps in their reads.

    Attributes:
        label: What results call the best of them.
        solver: The label that they have in common, or else their solver's name.
        setting: The name of that number, such as ``sweeps``.
        efforts: Its value by label.
    """

    label: str
    solver: str
    setting: str
    efforts: dict[str, float]


def at_each_effort(entrants: list[Entrant], effort: Mapping[str, Sequence[float]]) -> list[Entrant]:
    """The entrants, with those that take a setting entered once for each of its values."""
    ladders: dict[str, list[Entrant]] = {}
    for key, given in effort.items():
        values = [int(v) if float(v).is_integer() else float(v) for v in given]
        if len(set(values)) < max(2, len(values)):
            raise InputError(f"The effort {key} needs two or more values, each given once.")
        setting, takers = key.rpartition(".")[2], takers_of(entrants, key, values[0])
        for each in (entrant for entrant in entrants if entrant.label in takers):
            if each.label in ladders or setting in each.settings:
                raise InputError(f"{each.label} has another effort or its own {setting}. Keep one.")
            ladders[each.label] = [
                replace(
                    each, label=f"{each.label}@{v:.15g}", settings={**each.settings, setting: v}
                )
                for v in sorted(values)
            ]
    entered = [rung.checked() for each in entrants for rung in ladders.get(each.label, [each])]
    label, uses = Counter(each.label for each in entered).most_common(1)[0]
    if uses > 1:
        raise InputError(f"Two solvers are called {label}. Give one another label.")
    return entered


def ladders_of(entrants: Sequence[Entrant]) -> list[Ladder]:
    ladders: list[Ladder] = []
    taken = {each.label for each in entrants}
    for setting, rungs in _rungs(entrants):
        efforts = {each.label: each.settings[setting] for each in rungs}
        if len(set(efforts.values())) == len(rungs) > 1:
            stems = {_stem(each, setting) for each in rungs}
            solver = stems.pop() if len(stems) == 1 else rungs[0].name
            label = f"{solver}@best"
            if label in taken:
                label += f" {setting} of {', '.join(efforts)}"
            taken.add(label)
            ladders.append(Ladder(label, solver, setting, efforts))
    return ladders


def _rungs(entrants: Sequence[Entrant]) -> Iterator[tuple[str, list[Entrant]]]:
    """Entrants that are alike but for one number and their reads, with that number's name."""
    alike: defaultdict[tuple[str, str], list[Entrant]] = defaultdict(list)
    for each in entrants:
        for setting, value in each.settings.items():
            is_amount = isinstance(value, Real) and not isinstance(value, bool) and float(value) > 0
            # More reads are only more restarts.
            if is_amount and setting != "reads":
                rest = {k: v for k, v in each.settings.items() if k not in (setting, "reads")}
                alike[setting, digest([each.name, each.variant, for_the_record(rest)])].append(each)
    for (setting, _), rungs in alike.items():
        if len({each.settings[setting] for each in rungs}) == len(rungs):
            yield setting, rungs
        else:
            # A value comes twice where two labels, which differ in their reads, each have efforts.
            by_stem = grouped(rungs, partial(_stem, setting=setting))
            yield from ((setting, own) for own in by_stem.values())


def _stem(entrant: Entrant, setting: str) -> str:
    """Its label without its effort."""
    return entrant.label.replace(f"@{entrant.settings[setting]:.15g}", "")
