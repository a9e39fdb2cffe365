"""Calibrating the error on held-out rows: a scale that varies, then conformal quantiles."""

import numpy as np
from scipy import optimize, special

from heatuq.arrays import Floats, Integers, Mask
from heatuq.surrogates.calibration import Calibration, error_scale
from heatuq.surrogates.ensemble import Conditions
from heatuq.surrogates.metrics import effective_count
from heatuq.surrogates.training.ensembles import folds_of

# With fewer independent residuals, no order statistic stands at 2.5% or at 97.5%.
MIN_CONFORMAL = 39
TAIL_DEGREES = 5.0
COEFFICIENT_PRIOR = 0.1
TABLE_LEVELS = np.union1d(special.ndtr(np.linspace(-4, 4, 801)), [0.025, 0.975])


def calibrate(
    errors: Floats, conditions: Conditions, sources: Integers | None, held_out: str
) -> Calibration:
    """`errors` are measured less predicted links; `held_out` says how their rows were kept out."""
    labels = np.arange(len(errors)) if sources is None else sources
    # Between one vote for each row and one for each source: a few sources hold most rows.
    weights = np.bincount(labels)[labels] ** -0.25
    weights /= weights.sum()
    count = effective_count(errors, labels, weights)
    coefficients, spread_weight = _fit_scale(errors, conditions, weights, count)
    residuals = errors / error_scale(coefficients, spread_weight, conditions)
    if count >= MIN_CONFORMAL:
        # Cross-fitted, so that the scale does not flatter the residuals it was fitted to.
        for fold in folds_of(sources, len(errors), 10, 0):
            fit = _fit_scale(errors[~fold], _select(conditions, ~fold), weights[~fold], count)
            residuals[fold] = errors[fold] / error_scale(*fit, _select(conditions, fold))
    order = np.argsort(residuals)
    residuals, weights, labels = residuals[order], weights[order], labels[order]
    if count >= MIN_CONFORMAL:
        method = f"conformal, on {len(errors):,} residuals {held_out}"
        # With n independent rows, the i-th stands at i / (n + 1).
        levels = (np.cumsum(weights) - weights / 2 + 0.5 / count) / (1 + 1 / count)
        quantiles = np.interp(TABLE_LEVELS, levels, residuals)
    else:
        method = f"Student's t, on {len(errors):,} residuals {held_out}; it assumes normal errors"
        size = np.sqrt(weights @ residuals**2 * (1 + 1 / count))
        quantiles = size * special.stdtrit(max(count - 1, 2), TABLE_LEVELS)
    stored = residuals.astype(np.float32), weights.astype(np.float32), labels.astype(np.int32)
    return Calibration(method, spread_weight, count, coefficients, TABLE_LEVELS, quantiles, *stored)


def _select(conditions: Conditions, rows: Mask) -> Conditions:
    return Conditions(*(field[..., rows] for field in conditions))


def _fit_scale(
    errors: Floats, conditions: Conditions, weights: Floats, count: float
) -> tuple[Floats, float]:
    """The most probable scale under heavy-tailed errors, shrunk towards a constant one."""
    squares, spreads = (errors / conditions.widening) ** 2, conditions.spread**2
    terms, weights = conditions.terms, weights / weights.sum()
    typical = float(np.log(weights @ squares + 1e-300) / 2)
    start = np.array([typical, *np.zeros(len(terms))])
    if count < MIN_CONFORMAL:
        return start[:-1], 1.0
    precision = np.array([0, *np.full(len(terms) - 1, COEFFICIENT_PRIOR**-2), 1]) / count

    def loss(parameters: Floats) -> tuple[float, Floats]:
        scatter, doubt = np.exp(2 * parameters[:-1] @ terms), np.exp(parameters[-1]) * spreads
        variance = scatter + doubt
        ratio = squares / variance / TAIL_DEGREES
        value = weights @ (np.log(variance) + (TAIL_DEGREES + 1) * np.log1p(ratio)) / 2
        slope = weights * (1 - (TAIL_DEGREES + 1) * ratio / (1 + ratio)) / (2 * variance)
        gradient = np.append(2 * terms @ (slope * scatter), slope @ doubt)
        return value + precision @ parameters**2 / 2, gradient + precision * parameters

    bounds = [(typical - 4, typical + 1), *[(-2, 2)] * (len(terms) - 1), (0, 4)]
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return fitted[:-1], float(np.exp(fitted[-1]))
