"""The two papers' measures of error. Percentages are relative to the measurement."""

import numpy as np

from heatuq.arrays import Floats, Integers


def error_metrics(measured: Floats, predicted: Floats) -> dict[str, float]:
    """Relative measures are left out unless every measurement is positive."""
    error = predicted - measured
    rmse = float(np.sqrt(np.mean(error**2)))
    metrics = {"rows": len(measured), "rmse": rmse, "mae": float(np.abs(error).mean())}
    if np.ptp(measured) > 0:
        unexplained = rmse**2 / float(measured.var())
        # The paper's equation 7 has a factor of 100, but its figures are this plain ratio.
        metrics |= {"r2": 1 - unexplained, "q2": unexplained}
    if measured.min() > 0:
        relative = error / measured
        metrics |= {
            "rmspe": 100 * float(np.sqrt(np.mean(relative**2))),
            "mape": 100 * float(np.abs(relative).mean()),
            "nrmspe": 100 * rmse / float(measured.mean()),
            "pm_mean": 1 + float(relative.mean()),
            "e10": 100 * float(np.mean(np.abs(relative) <= 0.1)),
            "e20": 100 * float(np.mean(np.abs(relative) <= 0.2)),
        }
        if len(measured) > 1:
            metrics["pm_std"] = float(relative.std(ddof=1))
    return metrics


def interval_metrics(measured: Floats, low: Floats, high: Floats, span: float) -> dict[str, float]:
    """Coverage probability in percent, and mean width over the build rows' `span`."""
    covered = (measured >= low) & (measured <= high)
    return {"cp": 100 * float(covered.mean()), "nmw": float(np.mean(high - low)) / span}


def normalised_choice(scores: list[dict[str, float]]) -> int:
    """The CHF paper's rule: scale RMSPE, MAPE and Q2 to [0, 1] each; take the least sum."""
    keys = ["rmspe", "mape", "q2"] if "rmspe" in scores[0] else ["rmse"]
    table = np.array([[score[key] for key in keys] for score in scores])
    spans = np.ptp(table, axis=0)
    return int(((table - table.min(0)) / np.where(spans > 0, spans, 1)).sum(1).argmin())


def effective_count(values: Floats, sources: Integers, weights: Floats | None = None) -> float:
    """How many independent rows would fix the mean as well as these, which come in sources."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    deviations = values - shares @ values
    totals, count = np.bincount(sources, shares * deviations), len(np.unique(sources))
    if count == len(values):
        return float(count)
    if count == 1:
        return 1.0
    variance = totals @ totals * count / (count - 1)
    ratio = shares @ deviations**2 / variance if variance > 0 else len(values)
    # A few sources say little of how much sources differ, so each is credited with few rows.
    return float(np.clip(ratio, 1, min(len(values), count * max(2, count / 2))))
