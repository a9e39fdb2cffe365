"""A model's error, as held-out residuals scaled by the conditions."""

from dataclasses import dataclass

import numpy as np

from heatuq.arrays import Floats, Integers
from heatuq.surrogates.ensemble import Conditions

NEW_SOURCE, SAME_SOURCE = "new-source", "same-source"


@dataclass(frozen=True)
class Calibration:
    """measured link = predicted link + scale(conditions) * z, with z drawn from `quantiles`."""

    method: str
    spread_weight: float
    effective_count: float  # how many independent residuals they are worth
    coefficients: Floats
    levels: Floats
    quantiles: Floats
    # The residuals behind the quantiles, sorted, so that whole sources can be resampled.
    residuals: Floats
    weights: Floats
    sources: Integers

    def scale(self, conditions: Conditions) -> Floats:
        return error_scale(self.coefficients, self.spread_weight, conditions)

    def quantile(self, level: Floats | float) -> Floats:
        return np.asarray(np.interp(level, self.levels, self.quantiles))


def error_scale(coefficients: Floats, spread_weight: float, conditions: Conditions) -> Floats:
    variance = np.exp(2 * coefficients @ conditions.terms) + spread_weight * conditions.spread**2
    return np.asarray(np.sqrt(variance) * conditions.widening)
