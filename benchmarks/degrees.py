"""Quboard's QUBO of a polynomial beside that of dimod's make_quadratic, under one annealer."""

import itertools
import math
import random
import statistics
from collections import Counter

import dimod
import numpy as np
import quboard
import rows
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
    """An OPB file without constraints, or a CNF file whose clauses are to be soft."""
    model = read_model(path)
    if not model.optimises:
        clauses = map(model.row, range(len(model.lower)))
        return max_sat([((bits + 1) * signs).astype(int).tolist() for bits, signs in clauses])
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


def median_value(bqm, polynomial, size):
    reads = SimulatedAnnealingSampler().sample(bqm, num_reads=READS, num_sweeps=SWEEPS, seed=0)
    columns = [reads.variables.index(k) for k in range(size)]
    points = reads.record.sample[:, columns].astype(np.int64)
    return float(statistics.median(polynomial.energies((points, range(size)))))


def compared(model, terms):
    """For each of the two QUBOs, its size and the polynomial's median value at its reads."""
    size = len(model.variables)
    polynomial = dimod.BinaryPolynomial({bits: a for bits, a in terms.items() if a}, dimod.BINARY)
    theirs = dimod.make_quadratic(polynomial, least_safe_strength(polynomial), dimod.BINARY)
    theirs.add_linear_from((k, 0) for k in range(size))
    qubos = {"penalty": quboard.formulate(model).to_bqm(named=False), "make_quadratic": theirs}
    return [
        {"solver": way, "bits": bqm.num_variables, "found": median_value(bqm, polynomial, size)}
        for way, bqm in qubos.items()
    ]


def degrees(setting):
    yield "Family", "Instances", "Mean bits", "dimod's", "Mean value", "dimod's", "Better on"
    folder = setting.data / "higher-order"
    families = {
        "random Max-3-SAT": {
            f"{variables} variables, {count} clauses": max_sat(random_clauses(variables, count))
            for variables, count in ((50, 215), (50, 500), (100, 430), (100, 1000))
        },
        "SATLIB's `uf`": {path.stem: from_file(path) for path in sorted(folder.glob("uf*.cnf"))},
        "autocorrelation": {
            path.stem: from_file(path) for path in sorted(folder.glob("autocorr*.opb"))
        },
    }
    for family, cases in families.items():
        about = {"family": family, "cores": 1, "sweeps": SWEEPS, "reads": READS}
        pairs = [
            [about | {"instance": name} | run for run in compared(*case)]
            for name, case in cases.items()
        ]
        rows.keep(list(itertools.chain(*pairs)))
        means = (
            f"{statistics.mean(run[key] for run in runs):,.0f}"
            for key in ("bits", "found")
            for runs in zip(*pairs, strict=True)
        )
        better = sum(mine["found"] < theirs["found"] for mine, theirs in pairs)
        yield family, len(pairs), *means, better
