"""A sparse polynomial, orthonormal under the inputs' distributions, fitted to samples."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from heatuq.arrays import Floats, Integers, Mask
from heatuq.studies.distributions import Distribution

MAX_DEGREE = 16
MAX_TERMS = 400
MAX_FACTORS = 5
PATIENCE = 3
ENOUGH = 1e-8  # of the variance left unexplained
_SCORES = np.linspace(-12, 12, 2401)
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()

# A term is a product of rows of a `Basis` table, each for another input; () is the constant.
Term = tuple[int, ...]


class Family(NamedTuple):
    """One input's orthonormal polynomials, as their three-term recurrence."""

    origin: float
    shifts: Floats
    norms: Floats
    has_tails: bool


@lru_cache(maxsize=512)
def _family(law: Distribution) -> Family:
    """Stieltjes' procedure, on a fine grid of normal scores."""
    origin = float(law.linearised(np.array(law.median)))
    t = law.linearised(np.maximum(law.from_normal(_SCORES), law.lower)) - origin
    shifts, norms = np.zeros(MAX_DEGREE), np.zeros(MAX_DEGREE + 1)
    before, current = np.zeros_like(t), np.ones_like(t)
    for degree in range(MAX_DEGREE):
        shifts[degree] = _WEIGHTS @ (t * current**2)
        following = (t - shifts[degree]) * current - norms[degree] * before
        norms[degree + 1] = math.sqrt(_WEIGHTS @ following**2)
        before, current = current, following / norms[degree + 1]
    return Family(origin, shifts, norms, has_tails=np.ptp(t) > 7 * norms[1])


class Basis:
    def __init__(self, laws: Sequence[Distribution], samples: int) -> None:
        self.laws = laws
        # High degrees on an unbounded input have their variance where no sample falls.
        caps = {True: 1 + samples.bit_length() // 2, False: 2 * samples.bit_length() - 6}
        self.degrees = [min(max(caps[_family(law).has_tails], 2), MAX_DEGREE) for law in laws]
        self.input_of = np.array([-1, *np.repeat(range(len(laws)), self.degrees)])
        self.degree_of = np.concatenate([[0], *(range(1, top + 1) for top in self.degrees)])

    def table(self, x: Floats) -> Floats:
        """A row of ones, then each input's polynomials, at the points (inputs, rows)."""
        table, row = np.ones((len(self.input_of), x.shape[1])), 1
        for law, top, values in zip(self.laws, self.degrees, x, strict=True):
            family = _family(law)
            t, before, current = law.linearised(values) - family.origin, 0.0, table[0]
            for degree in range(top):
                following = (t - family.shifts[degree]) * current - family.norms[degree] * before
                table[row] = following / family.norms[degree + 1]
                before, current, row = current, table[row], row + 1
        return table

    def involves(self, terms: Sequence[Term]) -> Mask:
        """(inputs, terms): whether the term varies with the input."""
        inputs = self.input_of[_padded(terms)]
        return np.asarray((inputs == np.arange(len(self.laws))[:, None, None]).any(2))


def _padded(terms: Sequence[Term]) -> Integers:
    width = max(1, *map(len, terms))
    return np.array([term + (0,) * (width - len(term)) for term in terms])


def products(table: Floats, terms: Sequence[Term]) -> Floats:
    """(terms, rows)"""
    factors = _padded(terms).T
    values: Floats = table[factors[0]]
    for rows in factors[1:]:
        values[rows > 0] *= table[rows[rows > 0]]
    return values


def least_squares(values: Floats, y: Floats) -> Floats:
    gram = values @ values.T
    gram[np.diag_indices_from(gram)] += 1e-9 * values.shape[1]
    return np.linalg.solve(gram, values @ y)


def select_terms(basis: Basis, table: Floats, y: Floats, held: Mask) -> list[Term]:
    """Grow the terms greedily; keep as many as best predict the `held` points."""
    train, test = np.ascontiguousarray(table[:, ~held]), table[:, held]
    terms: list[Term] = [()]
    values, test_values = products(train, terms), products(test, terms)
    best, best_error, stalled = 1, np.inf, 0
    most = min(MAX_TERMS, train.shape[1] // 5)
    while True:
        coefficients = least_squares(values, y[~held])
        error = float(np.mean((y[held] - coefficients @ test_values) ** 2))
        stalled = 0 if error < 0.9 * best_error else stalled + 1
        if error < best_error:
            best, best_error = len(terms), error
        room = min(most - len(terms), max(len(basis.laws) + 3, len(terms) // 2))
        if stalled >= PATIENCE or room <= 0 or best_error < ENOUGH:
            return terms[:best]
        leading = [terms[i] for i in np.argsort(-np.abs(coefficients))[:60]]
        residual = y[~held] - coefficients @ values
        if not (new := _promising(basis, train, residual, leading, set(terms), room)):
            return terms[:best]
        terms += new
        values = np.vstack([values, products(train, new)])
        test_values = np.vstack([test_values, products(test, new)])


def _promising(
    basis: Basis, table: Floats, residual: Floats, leading: list[Term], have: set[Term], most: int
) -> list[Term]:
    """Score each product of a parent and one more polynomial, all in one matrix product."""
    linear = [(int(row),) for row in np.flatnonzero(basis.degree_of == 1)]
    shortened = [term[:i] + term[i + 1 :] for term in leading for i in range(len(term))]
    parents = [
        p for p in dict.fromkeys([(), *linear, *leading, *shortened]) if len(p) < MAX_FACTORS
    ]
    values = products(table, parents)
    scores = ((values * residual) @ table.T) ** 2
    scores /= np.maximum(values**2 @ (table**2).T, len(residual))
    # Of two terms that explain as much, the simpler is likelier to be real.
    scores *= 0.8 ** (basis.degree_of[_padded(parents)].sum(1)[:, None] + basis.degree_of)
    scores[basis.involves(parents).T[:, basis.input_of]] = 0
    scores[:, 0] = 0
    new: dict[Term, None] = {}
    floor = 0.0
    for flat in np.argsort(-scores, axis=None)[: 10 * most + len(have) * MAX_FACTORS].tolist():
        parent, row = divmod(flat, len(table))
        if len(new) == most or scores[parent, row] <= floor:
            break
        if (term := tuple(sorted((*parents[parent], row)))) not in have:
            new[term] = None
            floor = floor or 0.01 * scores[parent, row]
    return list(new)
