"""Shapley effects under a Gaussian copula, by random orderings with a control variate.

For a set u, cost(u) = E Var(y | x_u). Along a random ordering of the inputs, each one is credited
with the fall in cost when it becomes known (Song, Nelson and Staum 2016). A quadratic in the normal
scores, whose costs are known exactly for all 2^d sets, serves as the control variate.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heatuq.analyses.intervals import Estimates, ratio_of_means
from heatuq.arrays import Floats, Integers

PILOT_POINTS = 2048


class Chains(NamedTuple):
    """For each sample, d + 1 points that share ever more inputs with the last one."""

    scores: Floats  # (inputs, d + 1, samples), correlated normal scores
    order: Integers  # (samples, d): the input that each step fixes


def draw_chains(correlation: Floats, samples: int, random: np.random.Generator) -> Chains:
    count = len(correlation)
    order = random.permuted(np.tile(np.arange(count), (samples, 1)), axis=1)
    factor = np.linalg.cholesky(correlation[order[:, :, None], order[:, None, :]])
    kept, redrawn = random.normal(size=(2, samples, count, 1))
    known = np.arange(count)[:, None] < np.arange(count + 1)
    ordered = factor @ np.where(known, kept, redrawn)
    scores = np.take_along_axis(ordered, np.argsort(order, axis=1)[:, :, None], axis=1)
    return Chains(scores.transpose(1, 2, 0), order)


def credits(chains: Chains, y: Floats) -> Floats:
    """Each sample's unbiased estimate of each input's share of the variance, (inputs, samples)."""
    falls = -np.diff((y - y[-1]) ** 2 / 2, axis=0)
    return np.take_along_axis(falls, np.argsort(chains.order, axis=1).T, axis=0)


class Quadratic(NamedTuple):
    """b . z + z' A z"""

    linear: Floats
    square: Floats

    def __call__(self, z: Floats) -> Floats:
        return np.asarray(
            np.tensordot(self.linear, z, 1) + (z * np.tensordot(self.square, z, 1)).sum(0)
        )


def fit_quadratics(z: Floats, y: Floats) -> list[Quadratic]:
    """One for each row of y, (functions, points)."""
    count = len(z)
    i, j = np.triu_indices(count)
    terms = np.vstack([np.ones(z.shape[1]), z, z[i] * z[j]])
    fits = []
    for coefficients in np.linalg.lstsq(terms.T, (y - y.mean(1, keepdims=True)).T)[0].T:
        upper = np.zeros((count, count))
        upper[i, j] = coefficients[count + 1 :]
        fits.append(Quadratic(coefficients[1 : count + 1], (upper + upper.T) / 2))
    return fits


def exact_effects(correlation: Floats) -> Callable[[Quadratic], Floats]:
    """A function that gives a quadratic's Shapley effects, not yet divided by its variance."""
    count, sets = len(correlation), np.arange(2 ** len(correlation))
    member = (sets[:, None] >> np.arange(count)) & 1
    # The covariance of E[z | z_u]; rows outside u are replaced by the identity's.
    within = (
        correlation * member[:, :, None] * member[:, None, :]
        + np.eye(count) * (1 - member)[:, None]
    )
    rows = correlation * member[:, :, None]
    explained = rows.mT @ np.linalg.solve(within, rows)
    by_size = np.array([1 / (count * math.comb(count - 1, k)) for k in range(count)] + [0])
    sizes = member.sum(1)[:, None]
    weights = np.where(member, by_size[sizes - 1], -by_size[sizes])

    def effects(g: Quadratic) -> Floats:
        product = g.square @ explained
        worth = explained @ g.linear @ g.linear + 2 * np.einsum("uij,uji->u", product, product)
        return np.asarray(worth @ weights)

    return effects


def corrected_credits(chains: Chains, y: Floats, g: Quadratic, exact: Floats) -> Floats:
    return np.asarray(exact[:, None] + credits(chains, y) - credits(chains, g(chains.scores)))


def shares(parts: Floats) -> Estimates:
    return ratio_of_means(parts, parts.sum(0))
