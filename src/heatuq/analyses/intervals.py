"""Confidence intervals that several analyses share. All are two-sided, at 95%."""

from typing import NamedTuple

import numpy as np
from scipy import special

from heatuq.arrays import Floats


class Estimates(NamedTuple):
    value: Floats
    half_width: Floats


def ratio_of_means(parts: Floats, whole: Floats) -> Estimates:
    """mean(parts) / mean(whole) over the last axis, for independent rows, by the delta method.

    When a few rows carry the variance, it is itself uncertain, and the degrees of freedom fall.
    """
    rows, value = len(whole), parts.mean(-1) / whole.mean()
    squares = ((parts - value[..., None] * whole) / whole.mean()) ** 2
    variance = squares.mean(-1)
    kurtosis = (squares**2).mean(-1) / np.maximum(variance**2, 1e-300)
    freedom = np.clip(2 * rows / np.maximum(kurtosis - 1, 2), 1, rows - 1)
    return Estimates(value, special.stdtrit(freedom, 0.975) * np.sqrt(variance / (rows - 1)))


def binomial_interval(share: float, count: float) -> tuple[float, float]:
    """Clopper and Pearson's, for an effective `count` that need not be whole."""
    hits = share * count
    low = special.betaincinv(hits, count - hits + 1, 0.025) if share > 0 else 0.0
    high = special.betaincinv(hits + 1, count - hits, 0.975) if share < 1 else 1.0
    return float(low), float(high)
