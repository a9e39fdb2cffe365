"""Sobol indices from a pick-and-freeze design, sharpened by a polynomial control variate.

With f = g + r and g an orthonormal polynomial, each partial variance of f is g's, which is exact,
plus twice a covariance of g's own terms with r, plus r's pick-and-freeze estimate (Saltelli 2010,
Jansen 1999). A poor g costs accuracy, not consistency. The inputs must be independent.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from heatuq.analyses.intervals import ratio_of_means
from heatuq.analyses.polynomials import Basis, Term, least_squares, products, select_terms
from heatuq.arrays import Floats
from heatuq.studies.distributions import Distribution

MAX_FIT_POINTS = 8000
BLOCK_VALUES = 2**21
ROUNDING = 1e-12


class Design(NamedTuple):
    """Two samples, each (inputs, N). Outputs are (inputs + 2, N), in Dakota's order of blocks:

    `first`, `second`, then for each input `second` with that input taken from `first`.
    """

    first: Floats
    second: Floats

    def rows(self, rows: slice) -> "Design":
        return Design(self.first[:, rows], self.second[:, rows])

    def points(self) -> Floats:
        """(inputs, (inputs + 2) N)"""
        return _blocks(self.first, self.second, np.arange(len(self.first)))


class Indices(NamedTuple):
    """`value` and `half_width` are (2, inputs): main, then total."""

    value: Floats
    half_width: Floats
    terms: list[Term]


def _blocks(first: Floats, second: Floats, input_of: Floats) -> Floats:
    """Lay out rows that each depend on one input, `input_of`, over all the blocks."""
    from_first = input_of[:, None] == np.arange(-2, input_of.max() + 1)
    from_first[:, 0], from_first[:, 1] = True, False
    return np.where(from_first[..., None], first[:, None], second[:, None]).reshape(len(first), -1)


def pick_and_freeze(y: Floats) -> tuple[Floats, Floats]:
    """Row by row, for centred y: the partial variances (2, inputs, ...) and the variance."""
    change = y[2:] - y[1]
    return np.array([y[0] * change, change**2 / 2]), (y[0] ** 2 + y[1] ** 2) / 2


def is_constant(y: Floats) -> bool:
    """Whether y varies by no more than rounding."""
    return bool(np.ptp(y) <= 16 * np.finfo(float).eps * np.abs(y).max())


def sobol_indices(laws: Sequence[Distribution], design: Design, y: Floats) -> Indices:
    samples = y.shape[1]
    y = (y - y.mean()) / y.std()
    basis, halves = Basis(laws, samples // 2), (slice(0, None, 2), slice(1, None, 2))
    parts, wholes, largest = [], [], 0.0
    for fitted, judged in (halves, halves[::-1]):
        terms, coefficients = _fit(basis, design.rows(fitted), y[:, fitted])
        part, whole, residual = _variances(
            basis, terms, coefficients, design.rows(judged), y[:, judged]
        )
        parts.append(part)
        wholes.append(whole)
        largest = max(largest, float(np.ptp(residual)))
    whole = np.concatenate(wholes)
    estimates = ratio_of_means(np.concatenate(parts, -1), whole)
    # An event as large as the largest seen, but rarer than 1 in N, may have been missed.
    unseen = largest**2 / (2 * samples * whole.mean()) if _is_spiky(y) else 0.0
    half_width = np.hypot(estimates.half_width, unseen) + ROUNDING
    return Indices(estimates.value, half_width, terms)


def _is_spiky(y: Floats) -> bool:
    """Whether most rows have the same output in every block, as with an output that is rarely 1."""
    return bool(np.mean(np.ptp(y, axis=0) == 0) > 0.5)


def _fit(basis: Basis, design: Design, y: Floats) -> tuple[list[Term], Floats]:
    blocks, samples = y.shape
    # The two whole samples tell most, so they come first; the other blocks are taken in turn.
    order = np.arange(min(y.size, MAX_FIT_POINTS))
    row = order % samples
    block = np.where(
        order < 2 * samples, order // samples, 2 + (order // samples + row) % (blocks - 2)
    )
    from_first = (block == 0) | (block == 2 + np.arange(blocks - 2)[:, None])
    table = basis.table(np.where(from_first, design.first[:, row], design.second[:, row]))
    terms = select_terms(basis, table, y[block, row], held=row % 4 == 0)
    return terms, least_squares(products(table, terms), y[block, row])


def _term_values(basis: Basis, terms: list[Term], design: Design) -> Iterator[tuple[slice, Floats]]:
    blocks, samples = len(design.first) + 2, design.first.shape[1]
    step = max(1, BLOCK_VALUES // (blocks * max(len(terms), len(basis.input_of))))
    for start in range(0, samples, step):
        rows = slice(start, start + step)
        tables = (basis.table(sample) for sample in design.rows(rows))
        yield rows, products(_blocks(*tables, basis.input_of), terms)  # type: ignore[call-arg]


def _masks(basis: Basis, terms: list[Term]) -> Floats:
    """Which terms make up each main effect, each total effect, and the variance."""
    involved = basis.involves(terms)
    return np.vstack([involved & (involved.sum(0) == 1), involved, involved.any(0)])


def _variances(
    basis: Basis, terms: list[Term], coefficients: Floats, design: Design, y: Floats
) -> tuple[Floats, Floats, Floats]:
    """Rows whose means are the partial variances and the variance; and the residual."""
    blocks = len(y)
    pieces = _masks(basis, terms) * coefficients
    # Every block is a sample of the inputs, but all except the first are much alike.
    weights = np.array([0.3, *np.full(blocks - 1, 0.7 / (blocks - 1))])
    residual, covariances = np.empty_like(y), np.empty((len(pieces), y.shape[1]))
    for rows, values in _term_values(basis, terms, design):
        fitted = (pieces @ values).reshape(len(pieces), blocks, -1)
        residual[:, rows] = y[:, rows] - fitted[-1] - coefficients[0]
        covariances[:, rows] = np.einsum("pbn,bn->pn", fitted, weights[:, None] * residual[:, rows])
    residual -= (weights @ residual).mean()
    explained = (pieces**2).sum(1)[:, None] + 2 * covariances
    parts = explained[:-1].reshape(2, blocks - 2, -1) + pick_and_freeze(residual)[0]
    return parts, explained[-1] + weights @ residual**2, residual


class MemberIndices:
    """Indices of many like functions on one small design, with the terms found for their mean."""

    def __init__(
        self, laws: Sequence[Distribution], samples: int, design: Design, terms: list[Term]
    ) -> None:
        basis, self.blocks = Basis(laws, samples // 2), len(laws) + 2
        terms = terms[: max(1, design.first.size // 6)]
        self.values = products(basis.table(design.points()), terms)
        self.masks = _masks(basis, terms)

    def __call__(self, y: Floats) -> Floats:
        """(members, 2, inputs), from y of shape (members, points). NaN for a constant member."""
        y = y - y.mean(1, keepdims=True)
        coefficients = least_squares(self.values, y.T)
        residual = (y - coefficients.T @ self.values).reshape(len(y), self.blocks, -1)
        parts, whole = pick_and_freeze(residual.swapaxes(0, 1))
        exact = self.masks @ coefficients**2
        partial = exact[:-1].reshape(2, self.blocks - 2, -1) + parts.mean(-1)
        with np.errstate(invalid="ignore"):
            return np.asarray(partial / (exact[-1] + whole.mean(-1))).transpose(2, 0, 1)
