"""The result of a study."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from quboard.core.json_data import for_the_record
from quboard.core.printable import Printable
from quboard.core.problem import Solution
from quboard.errors import InputError, unknown_name
from quboard.formats.files import PathLike, require_writable, writing
from quboard.studies.bench import qoblib, tables
from quboard.studies.bench.efforts import ladders_of
from quboard.studies.bench.entrants import Entrant
from quboard.studies.bench.findings import Finding, findings
from quboard.studies.bench.instances import Instance, ReferenceValue, input_files, solution_files
from quboard.studies.bench.record import RunRecord, best_of, hardware, unpacked_solution
from quboard.studies.bench.recorded import RecordedProblem
from quboard.studies.bench.scaling import Scaling, are_related, scaling_of
from quboard.studies.bench.series import Series, Summary, by_entrant, by_family, by_instance
from quboard.studies.bench.store import Store
from quboard.studies.bench.trial import Conditions

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Benchmark(Printable):
    """Every instance by every solver and seed.

    Attributes:
        instances: The problems, each with its name.
        entrants: The solvers, each with its settings and label.
        seeds: The seeds that each solver had on each instance.
        conditions: The limits that every run had.
        series: The runs of each solver on each instance. ``summaries`` has their figures.
        findings: Runs that disagree, and values that beat or deny a best known one.
        new_runs: How many runs this call did. The rest came from the store.
        store: The store's file, if there is one.
        best_file: The table of best known values, if there is one.
        loaded: Whether it is all that a store had. Then a solver may lack some instances and seeds,
            and ``conditions`` are the most that any run had.
    """

    instances: list[Instance]
    entrants: list[Entrant]
    seeds: list[int]
    conditions: Conditions
    series: list[Series]
    findings: list[Finding]
    new_runs: int
    store: str | None
    best_file: str | None
    loaded: bool = False

    def __repr__(self) -> str:
        return f"<Benchmark of {len(self.records):,} runs>"

    @property
    def summaries(self) -> list[Summary]:
        return [series.summary for series in self.series]

    @property
    def records(self) -> list[RunRecord]:
        return [record for series in self.series for record in series.records]

    @cached_property
    def scaling(self) -> list[Scaling]:
        """For each family that a table names, a puzzle's sizes, and a solver's several efforts."""
        return [
            scaling_of(own)
            for own in by_family(self.series)
            if own[0].instance.family
            or ladders_of([each[0].entrant for each in by_entrant(own)])
            or (are_related(own) and len(by_instance(own)) > 1)
        ]

    @property
    def scaling_of_all(self) -> list[Scaling]:
        """For charts, in which the instances of no family are grouped by their kind."""
        known = {each.family: each for each in self.scaling}
        return [
            known.get(own[0].instance.group) or scaling_of(own) for own in by_family(self.series)
        ]

    @property
    def agree(self) -> bool:
        """Whether no run contradicts another, among all that the store has of these instances."""
        return not any(finding.kind == "disagreement" for finding in self.findings)

    @property
    def hardware(self) -> list[str]:
        """Each kind of machine that did a run."""
        return sorted({hardware(record.machine) for record in self.records if record.machine})

    @property
    def inputs(self) -> list[str | None]:
        """The files that no output may replace."""
        return [self.store, self.best_file, *input_files(self.instances)]

    def by_instance(self) -> list[list[Series]]:
        """For each instance, its series in the order of the solvers."""
        return by_instance(self.series)

    def by_entrant(self) -> list[list[Series]]:
        """For each solver, its series in the order of the instances."""
        return sorted(by_entrant(self.series), key=lambda own: self.entrants.index(own[0].entrant))

    def solution(self, instance: str, solver: str | None = None) -> Solution | None:
        """The best solution that was found, if any was.

        Args:
            instance: Its name in the results.
            solver: A label. By default, the best of all solvers is given.
        """
        names, labels = [i.name for i in self.instances], [e.label for e in self.entrants]
        if instance not in names:
            raise unknown_name("instance", instance, names)
        if solver is not None and solver not in labels:
            raise unknown_name("solver", solver, labels)
        group = self.by_instance()[names.index(instance)]
        chosen = [series for series in group if solver in (None, series.entrant.label)]
        problem = group[0].instance.problem
        if isinstance(problem, RecordedProblem):
            raise problem.absent()
        best = best_of(problem, [record for series in chosen for record in series.records])
        for series in chosen:
            if series.packed_best is not None and best in series.records:
                return unpacked_solution(problem, series.packed_best)
        return None

    def write_solutions(self, folder: PathLike) -> None:
        """Write each instance's best solution as ``NAME.sol``, which ``verify`` takes back.

        Args:
            folder: It is made if it is missing.
        """
        failures = []
        for instance, path in zip(
            self.instances, solution_files(folder, self.instances), strict=True
        ):
            if (solution := self.solution(instance.name)) is None:
                continue
            lines = instance.problem.solution_lines(solution)
            try:
                self._written("".join(f"{line}\n" for line in lines), path)
            except InputError as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def to_dataframe(self, *, summary: bool = False) -> pandas.DataFrame:
        """A row for each run. It needs pandas.

        Args:
            summary: Give a row for each instance and solver instead.
        """
        return tables.dataframe(self._rows(summary))

    def to_csv(self, path: PathLike | None = None, *, summary: bool = False) -> str:
        """A line for each run.

        Args:
            path: Also write it to this file.
            summary: Give a line for each instance and solver instead.
        """
        return self._written(tables.csv_text(self._rows(summary)), path)

    def to_latex(self, path: PathLike | None = None) -> str:
        """A table with a line for each instance and solver.

        Args:
            path: Also write it to this file.
        """
        return self._written(tables.latex_text(self.by_instance()), path)

    def to_qoblib(self, path: PathLike | None = None) -> str:
        """QOBLIB's submission sheet as CSV, with a line for each instance and solver.

        Args:
            path: Also write it to this file.
        """
        return self._written(tables.csv_text(qoblib.rows(self.by_instance())), path)

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            **vars(self.conditions),
            "time_limit": self.conditions.seconds,
            "seeds": self.seeds,
            "instances": [
                {
                    "name": each.name,
                    "problem": each.problem.describe(),
                    "fingerprint": each.problem.fingerprint,
                }
                for each in self.instances
            ],
            "solvers": [
                {"label": each.label, "solver": each.name, "options": for_the_record(each.settings)}
                for each in self.entrants
            ],
            "agree": self.agree,
            "findings": self.findings,
            "new_runs": self.new_runs,
            "summary": self.summaries,
            "scaling": self.scaling,
            "runs": [
                {**tables.run_row(series, record), **{k: getattr(record, k) for k in _NESTED}}
                for series in self.series
                for record in series.records
            ],
        }

    def _rows(self, summary: bool) -> list[dict[str, Any]]:
        if summary:
            return [dict(vars(each)) for each in self.summaries]
        return [tables.run_row(each, record) for each in self.series for record in each.records]

    def _written(self, text: str, path: PathLike | None) -> str:
        if path is not None:
            require_writable(path, *self.inputs)
            with writing(path) as stream:
                stream.write(text.encode())
        return text


_NESTED = ("options", "history", "info", "versions", "machine", "cores")
"""What JSON gives of a run in full, where a table gives it as text or not at all."""


def collect(
    instance: Instance,
    keys: Mapping[Entrant, Sequence[str]],
    target: ReferenceValue | None,
    store: Store,
) -> tuple[list[Series], list[Finding]]:
    """The series and findings of one instance, from the keys of each entrant's stored runs."""
    problem = instance.problem
    stored = {record.key: record for record in store.records(problem.fingerprint)}
    labels = {key: entrant.label for entrant, own in keys.items() for key in own}
    reference = instance.best_known or _best_found(instance, [stored[key] for key in labels])
    series = []
    for entrant, own in keys.items():
        records = [stored[key] for key in own]
        best = best_of(problem, records)
        packed = store.packed_solution(best.key) if best else None
        series.append(Series(instance, entrant, records, reference, target or reference, packed))
    return series, list(findings(instance, list(stored.values()), labels, store))


def _best_found(instance: Instance, records: list[RunRecord]) -> ReferenceValue | None:
    problem = instance.problem
    best = best_of(problem, records)
    if best is None or best.objective is None or not problem.optimises:
        return None
    if any(record.status == "unbounded" for record in records):
        return None
    found = ReferenceValue(best.objective, "found")
    optima = [record.objective or 0 for record in records if record.status == "solved"]
    if any(found.is_reached_by(problem, optimum) for optimum in optima):
        return ReferenceValue(best.objective, "proved")
    return found
