"""Quboard's QUBO of a polynomial beside that of dimod's make_quadratic, under the same annealer.

Give OPB files without constraints, or CNF files whose clauses are to be soft. Seeded Max-3-SAT
instances are always run.
"""

import argparse
import itertools
import math
import random
import statistics
from collections import Counter
from pathlib import Path

import dimod
import numpy as np
import quboard
from dwave.samplers import SimulatedAnnealingSampler
from quboard.formats.models import parse_model, read_model

READS, SWEEPS = 50, 1000


def max_sat(clauses):
    """The model, and the number of broken clauses as a polynomial."""
    polynomial = Counter()
    for clause in clauses:
        factors = [[((), 1), ((k - 1,), -1)] if k > 0 else [((-k - 1,), 1)] for k in clause]
        for chosen in itertools.product(*factors):
            bits = frozenset(bit for each, _ in chosen for bit in each)
            polynomial[bits] += math.prod(sign for _, sign in chosen)
    text = "".join(f"1 {' '.join(map(str, clause))} 0\n" for clause in clauses)
    return parse_model(text.encode(), "Max-3-SAT"), polynomial


def random_clauses(variables, count):
    rng, numbers = random.Random(0), range(1, variables + 1)
    return [[rng.choice([-k, k]) for k in rng.sample(numbers, 3)] for _ in range(count)]


def from_file(path):
    model = read_model(path)
    if not model.optimises:
        rows = map(model.row, range(len(model.lower)))
        return max_sat([((bits + 1) * signs).astype(int).tolist() for bits, signs in rows])
    objective = model.objective
    polynomial = {(): float(objective.constant)}
    polynomial |= {(k,): a for k, a in enumerate(objective.linear.tolist())}
    polynomial |= {(i, j): a for i, j, a in objective.product_terms()}
    polynomial |= {bits: a for group in model.others for a, bits in group.terms.row(0)}
    return model, polynomial


def least_safe_strength(polynomial):
    """Just above the most that one wrong product of make_quadratic's can gain."""
    terms, products = dimod.reduce_binary_polynomial(polynomial)
    gains = Counter()
    for variables, a in terms:
        gains.update({(variable, a > 0): abs(a) for variable in variables})
    for (pair, product), sign in itertools.product(reversed(products), (False, True)):
        gains.update({(variable, sign): gains[product, sign] for variable in pair})
    return 1.01 * max(gains[product, sign] for _, product in products for sign in (False, True))


def median_value(bqm, polynomial, size, **options):
    reads = SimulatedAnnealingSampler().sample(
        bqm, num_reads=READS, num_sweeps=SWEEPS, seed=0, **options
    )
    columns = [reads.variables.index(k) for k in range(size)]
    points = reads.record.sample[:, columns].astype(np.int64)
    return statistics.median(polynomial.energies((points, range(size))))


def compared(model, terms):
    """Auxiliary bits, then median values: ours, and dimod's."""
    size, qubo = len(model.variables), quboard.formulate(model)
    polynomial = dimod.BinaryPolynomial({bits: a for bits, a in terms.items() if a}, dimod.BINARY)
    theirs = dimod.make_quadratic(polynomial, least_safe_strength(polynomial), dimod.BINARY)
    theirs.add_linear_from((k, 0) for k in range(size))
    ours = qubo.to_bqm(named=False)
    return (
        qubo.size - size,
        theirs.num_variables - size,
        median_value(ours, polynomial, size),
        median_value(ours, polynomial, size, beta_range=qubo.beta_range()),
        median_value(theirs, polynomial, size),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    cases = {
        f"Max-3-SAT, {n} variables, {m} clauses": max_sat(random_clauses(n, m))
        for n, m in ((50, 215), (50, 500), (100, 430), (100, 1000))
    }
    cases |= {path.name: from_file(path) for path in parser.parse_args().files}
    print("| Model | Auxiliary bits | dimod's | Median | With Quboard's temperatures | dimod's |")
    print("|---|---|---|---|---|---|")
    for name, case in cases.items():
        print(f"| {name} | {' | '.join(f'{x:,g}' for x in compared(*case))} |", flush=True)


if __name__ == "__main__":
    main()
