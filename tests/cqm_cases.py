"""Constrained quadratic models, written as dimod's users write them."""

import itertools
import random

import dimod


def mixed_cqm(seed):
    """Spins, binaries and an integer, in hard and soft constraints with products."""
    rng, cqm = random.Random(seed), dimod.CQM()
    two_valued = [*dimod.Spins(["s", ("t", 1)]), *dimod.Binaries(["x", 7])]
    n = dimod.Integer("n", lower_bound=-1, upper_bound=2)

    def quadratic(variables):
        pairs = [rng.sample(variables, 2) for _ in range(2)]
        terms = [*variables, *(a * b for a, b in pairs), 1]
        return dimod.quicksum(rng.randint(-12, 12) / 4 * term for term in terms)

    cqm.set_objective(quadratic([*two_valued, n]))
    cqm.add_constraint(quadratic([*two_valued, n]) + n * n <= 3, label="hard")
    for k, sense in enumerate(["<=", ">=", "=="]):
        penalty = rng.choice(["linear", "quadratic"])
        left = quadratic(two_valued + [n] * (penalty == "linear"))
        weight, right = rng.choice([0.1, 2, 7.5]), rng.randint(-20, 20) / 10
        cqm.add_constraint(left, sense, right, label=f"wish{k}", weight=weight, penalty=penalty)
    return cqm


def roster(staff=12, days=14, seed=0, penalty="linear"):
    """Shifts by preference, with no single day off, and a cover that may be missed at a price."""
    rng, cqm = random.Random(seed), dimod.CQM()
    works = [[dimod.Binary(f"works[{e},{d}]") for d in range(days)] for e in range(staff)]
    cqm.set_objective(dimod.quicksum(rng.randint(-3, 3) * x for row in works for x in row))
    for e, row in enumerate(works):
        cqm.add_constraint(sum(row) >= days // 2, label=f"least[{e}]")
        cqm.add_constraint(sum(row) <= days * 5 // 7, label=f"most[{e}]")
        for d, (before, on, after) in enumerate(zip(row, row[1:], row[2:], strict=False), 1):
            alone = before * after - before * on - on * after + on
            cqm.add_constraint(alone <= 0, label=f"no_single_day_off[{e},{d}]")
    for d in range(days):
        cover, wanted = sum(row[d] for row in works), rng.randint(staff // 2, staff)
        cqm.add_constraint(cover == wanted, label=f"cover[{d}]", weight=5, penalty=penalty)
    return cqm


def bins(boxes, side, count):
    """The fewest cubic bins for some boxes. Two that share a bin lie apart along some axis."""
    cqm, items, axes = dimod.CQM(), range(len(boxes)), range(3)
    at = [[dimod.Real(f"at[{i},{a}]", upper_bound=side - boxes[i][a]) for a in axes] for i in items]
    inside = [[dimod.Binary(f"inside[{i},{j}]") for j in range(count)] for i in items]
    used = [dimod.Binary(f"used[{j}]") for j in range(count)]
    cqm.set_objective(sum(used))
    for i in items:
        cqm.add_discrete(sum(inside[i]), label=f"packed[{i}]")
    for j in range(count):
        cqm.add_constraint((1 - used[j]) * sum(row[j] for row in inside) <= 0, label=f"open[{j}]")
    for i, k in itertools.combinations(items, 2):
        ways = {
            (first, second, a): dimod.Binary(f"before[{first},{second},{a}]")
            for first, second in ((i, k), (k, i))
            for a in axes
        }
        cqm.add_discrete(sum(ways.values()), label=f"apart[{i},{k}]")
        for ((first, second, a), chosen), j in itertools.product(ways.items(), range(count)):
            relief = side * (2 - inside[i][j] * inside[k][j] - chosen)
            overlap = at[first][a] + boxes[first][a] - at[second][a]
            cqm.add_constraint(overlap - relief <= 0, label=f"clear[{first},{second},{a},{j}]")
    return cqm
