"""Run Quboard beside its peers, and put each topic's table into the manual.

python benchmarks/run.py --data FOLDER [--mqlib|--tabu|--local-mip|--biqbin PROGRAM]... [TOPIC ...]
"""

import argparse
import re
import tempfile
from pathlib import Path

import assignments
import chips
import degrees
import graphs
import growth
import proofs
import puzzles
import quboard
import real_models
import rows
import weights
from measure import DOCS, Setting, stopwatch

TOPICS = {
    topic.__name__: topic
    for topic in (
        *(real_models.miplib, real_models.families),
        *(graphs.reads, graphs.graphs, assignments.assignments),
        *(proofs.proofs, proofs.bounds),
        *(weights.weights, weights.encodings, degrees.degrees),
        *(growth.reading, growth.reading_kinds, growth.large),
        *(puzzles.puzzles, puzzles.large_puzzles, puzzles.annealed_puzzles, chips.chips),
    )
}
PROGRAMS = {"local_mip": "miplib", "mqlib": "graphs", "tabu": "assignments", "biqbin": "proofs"}
"""The peers that are built from source, and the topic that needs each."""


def markdown(table):
    """A table from its headings and its rows."""
    headings, *body = table
    lines = [headings, ["---"] * len(headings), *body]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def put_in_manual(name, table):
    """Replace the table that follows the topic's marker."""
    page, marker = DOCS / "benchmarks.md", f"<!-- {name} -->\n\n"
    pattern = re.escape(marker) + r"(?:\|.*\n)*"
    page.write_text(re.sub(pattern, lambda _: marker + table, page.read_text()))


def flag(program):
    return f"--{program.replace('_', '-')}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    for program, topic in PROGRAMS.items():
        parser.add_argument(flag(program), type=Path, help=f"that peer's program, for {topic}")
    arguments = parser.parse_args()
    topics = arguments.topics or list(TOPICS)
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    programs = {program: getattr(arguments, program) for program in PROGRAMS}
    for program, topic in PROGRAMS.items():
        if topic in topics and programs[program] is None:
            parser.error(f"the topic {topic} needs {flag(program)}")
    if not arguments.topics:
        rows.FILE.unlink(missing_ok=True)
    quboard.setup_kernels()
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(arguments.data, Path(scratch), **programs)
        for name in topics:
            table, seconds = stopwatch(lambda name=name: markdown(TOPICS[name](setting)))
            put_in_manual(name, table)
            print(f"{name}, in {seconds:.0f} s\n\n{table}", flush=True)


if __name__ == "__main__":
    main()
