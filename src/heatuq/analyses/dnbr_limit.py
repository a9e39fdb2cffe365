"""The 95/95 DNBR limit: 1 over the lower tolerance bound of measured / predicted CHF."""

import math

import numpy as np
from scipy import special, stats

from heatuq.analyses.propagation import wilks_order
from heatuq.arrays import Floats, Integers
from heatuq.studies.validation import DnbrLimit

MIN_ROWS = 5
SHAPIRO_ROWS = 5000


def owen_k(count: float, freedom: float) -> float:
    """Owen's one-sided 95/95 factor, for a mean of `count` values and a deviation's `freedom`."""
    root = math.sqrt(count)
    return float(stats.nct.ppf(0.95, freedom, special.ndtri(0.95) * root) / root)


def variance_components(ratios: Floats, sources: Integers | None) -> tuple[float, float, float]:
    """The deviation of a row from a new source, with its effective count and degrees of freedom.

    One-way random effects, with Satterthwaite's degrees of freedom. Where a few sources hold
    most rows, the variance between sources rests on those few.
    """
    rows = len(ratios)
    plain = float(ratios.std(ddof=1)), float(rows), rows - 1.0
    if sources is None or not 1 < len(sizes := np.bincount(sources)) < rows:
        return plain
    count, means = len(sizes), np.bincount(sources, ratios) / sizes
    within = ((ratios - means[sources]) ** 2).sum() / (rows - count)
    between = sizes @ (means - ratios.mean()) ** 2 / (count - 1)
    typical = (rows - sizes @ sizes / rows) / (count - 1)
    variance = max(between - within, 0) / typical + within
    # Mee and Owen (1983): count the rows as if sources differed as much as they plausibly may.
    weighty = max(1.0, rows**2 / float(sizes @ sizes) - 1)
    between = max(between / stats.f.ppf(0.17, weighty, rows - count), within)
    of_sources = (between - within) / typical
    of_mean = of_sources * (sizes @ sizes) / rows**2 + within / rows
    doubt = (between / typical) ** 2 / weighty + (within * (1 - 1 / typical)) ** 2 / (rows - count)
    whole = of_sources + within
    return math.sqrt(variance), whole / of_mean, min(whole**2 / doubt, rows - 1)


def dnbr_limit(ratios: Floats, sources: Integers | None) -> DnbrLimit:
    if len(ratios) < MIN_ROWS or np.ptp(ratios) == 0:
        reason = f"it needs {MIN_ROWS} or more different rows that the model was not trained on"
        return DnbrLimit(limit=None, method=reason, rows=len(ratios))
    std, effective, freedom = variance_components(ratios, sources)
    k, mean = owen_k(effective, freedom), float(ratios.mean())
    bound, method = mean - k * std, "Owen's k; the ratios pass Shapiro and Wilk's test of normality"
    tested = np.random.default_rng(0).permutation(ratios)[:SHAPIRO_ROWS]
    if stats.shapiro(tested).pvalue < 0.05:
        # Sources with equal means can still differ in their tails.
        in_tail = (ratios <= np.quantile(ratios, 0.05)).astype(float)
        effective = min(effective, variance_components(in_tail, sources)[1])
        if order := wilks_order(int(effective)):
            rank = max(1, int(order * (len(ratios) + 1) / (int(effective) + 1)))
            bound = float(np.sort(ratios)[rank - 1])
            method = "order statistics, since the ratios are not normal"
        else:
            # Wilks' first order at 59 rows is the 1/60 quantile; fewer rows earn a lower one.
            rank = max(1, int(effective / 59 / 60 * (len(ratios) + 1)))
            bound = min(bound, float(np.sort(ratios)[rank - 1]))
            method = (
                "the stricter of Owen's k and one of the lowest ratios, as a cautious guess: they "
                "are not normal, and are worth under the 59 independent rows that Wilks needs"
            )
    return DnbrLimit(
        limit=1 / bound if bound > 0 else None,
        method=method if bound > 0 else "the ratios scatter too much for so few rows or sources",
        rows=len(ratios),
        sources=None if sources is None else int(sources.max()) + 1,
        mean=mean,
        std=std,
        effective_rows=effective,
        degrees_of_freedom=freedom,
        k=k,
    )
