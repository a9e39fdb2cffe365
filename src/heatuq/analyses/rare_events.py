"""Probabilities too small for plain Monte Carlo, where no model error enters.

Dakota works on independent normal scores here, since its reliability methods misread correlations
and abort on bounded inputs. A wide sample finds each region of failure, `local_reliability` finds
its most probable point, and samples centred there are weighted together with the wide one.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import special

from heatuq.analyses.cases import Prepared
from heatuq.analyses.intervals import binomial_interval
from heatuq.analyses.model_error import Side, fails
from heatuq.analyses.sampler import Sampler
from heatuq.arrays import Floats
from heatuq.engine import printed
from heatuq.errors import HeatuqError
from heatuq.studies.distributions import STANDARD_NORMAL, Normal
from heatuq.studies.results import Probability
from heatuq.threads import thread_count

PLAIN_FAILURES = 200  # from this many, plain Monte Carlo is within 15%
SAMPLES = 4096
WIDE = 2.5
MAX_REGIONS = 8
MIN_EFFECTIVE_FAILURES = 15


def probability(
    sampler: Sampler,
    prepared: Prepared,
    name: str,
    values: Floats,
    threshold: float,
    side: Side,
    key: str,
) -> Probability:
    """From the propagation's `values` if enough of them fail, else by importance sampling."""
    share = float(fails(values, threshold, side).mean())
    low, high = binomial_interval(share, len(values))
    method = f"Monte Carlo, {round(share * len(values)):,} of {len(values):,} samples"
    plain = Probability(
        value=share or None, low=low, high=high, threshold=threshold, side=side, method=method
    )
    if share * len(values) >= PLAIN_FAILURES or np.ptp(values) == 0:
        return plain
    try:
        return _Search(sampler, prepared, name, threshold, side, key).estimate(plain)
    except _Inconclusive as reason:
        return plain.model_copy(update={"method": f"{method}; {reason}"})


class _Inconclusive(Exception):
    """Importance sampling cannot better the plain estimate."""


class _Search:
    def __init__(
        self,
        sampler: Sampler,
        prepared: Prepared,
        name: str,
        threshold: float,
        side: Side,
        key: str,
    ) -> None:
        self.sampler, self.prepared, self.name = sampler, prepared, name
        self.threshold, self.side, self.label = threshold, side, f"{name}-{key}"
        self.inputs = list(prepared.study.laws)

    def _sample(self, step: str, centre: Floats, width: float) -> tuple[Floats, Floats]:
        laws = {n: Normal(mean=c, std=width) for n, c in zip(self.inputs, centre, strict=True)}
        run = f"{self.label}-{step}"
        try:
            folder, _ = self.sampler.in_normal_space(
                run, "importance", self.prepared, laws,
                output=self.name, samples=SAMPLES, seed=self.prepared.seed(run),
            )  # fmt: skip
        except HeatuqError as error:
            reason = str(error).splitlines()[0]
            raise _Inconclusive(f"importance sampling stopped far in the tails: {reason}") from None
        table = printed.tabular(folder)
        return np.array([table[name] for name in self.inputs]).T, table[self.name]

    def _design_point(self, number: int, start: Floats, scale: float) -> Floats:
        """Dakota's most probable point, if it is on the limit; else `start`."""
        try:
            _, text = self.sampler.in_normal_space(
                f"{self.label}-design-point-{number}", "design_point", self.prepared,
                dict.fromkeys(self.inputs, STANDARD_NORMAL),
                output=self.name, level=self.threshold, start=start.tolist(),
            )  # fmt: skip
            point, miss = printed.design_point(text)
        except HeatuqError:
            return start  # a step in the model, say: the weights are right for any centre
        return point if abs(miss) < 0.02 * scale else start

    def _centres(self, points: Floats, y: Floats, scale: float) -> list[Floats]:
        failed = points[fails(y, self.threshold, self.side)]
        if not len(failed):
            closest = points[np.argmin(np.abs(y - self.threshold))]
            found = self._design_point(1, closest, scale)
            if found is closest:
                raise _Inconclusive("no failure was found far in the tails either")
            return [found]
        centres: list[Floats] = []
        failed = failed[np.argsort((failed**2).sum(1))]
        while len(failed) and len(centres) < MAX_REGIONS:
            centres.append(centre := self._design_point(len(centres) + 1, failed[0], scale))
            # What lies beyond the plane through a design point belongs to its region.
            failed = failed[1:][failed[1:] @ centre < 0.7 * centre @ centre]
            if any(np.linalg.norm(centre - other) < 0.5 for other in centres[:-1]):
                centres.pop()
                failed = failed[len(failed) // 2 + 1 :]
        return centres

    def estimate(self, plain: Probability) -> Probability:
        origin = np.zeros(len(self.inputs))
        wide = self._sample("search", origin, WIDE)
        centres = self._centres(*wide, scale=float(np.subtract(*np.quantile(wide[1], [0.6, 0.4]))))
        steps = [f"importance-{number + 1}" for number in range(len(centres))]
        with ThreadPoolExecutor(thread_count()) as pool:
            runs = [wide, *pool.map(lambda step, c: self._sample(step, c, 1), steps, centres)]
        points, y = (np.concatenate(part) for part in zip(*runs, strict=True))
        mixture = [
            _log_density(points, origin, WIDE),
            *(_log_density(points, c, 1) for c in centres),
        ]
        log_mixture = special.logsumexp(mixture, axis=0) - math.log(len(mixture))
        weights = np.exp(_log_density(points, origin, 1) - log_mixture)
        weights *= fails(y, self.threshold, self.side)
        value = float(weights.mean())
        if value < 1e-100 or weights.sum() ** 2 < MIN_EFFECTIVE_FAILURES * (weights @ weights):
            raise _Inconclusive("importance sampling did not settle")
        error = math.sqrt(weights.reshape(len(runs), -1).var(1, ddof=1).mean() / len(weights))
        factor = math.exp(1.96 * error / value)
        if plain.value and not plain.low / 2 < value < plain.high * 2:
            raise _Inconclusive("importance sampling missed a region of failure")
        method = f"importance sampling about {len(centres)} design point(s) of local_reliability"
        update = {
            "value": value,
            "low": value / factor,
            "high": min(value * factor, 1),
            "method": method,
        }
        return self._within_range(plain.model_copy(update=update), points, weights)

    def _within_range(self, found: Probability, points: Floats, weights: Floats) -> Probability:
        inputs = self.prepared.in_scores.inputs(dict(zip(self.inputs, points.T, strict=True)))
        outside = self.prepared.study.model.outside(inputs)
        if weights @ outside > 0.1 * weights.sum() and not self.prepared.case.extrapolate:
            raise _Inconclusive("the failures lie outside the model's range")
        return found


def _log_density(points: Floats, centre: Floats, width: float) -> Floats:
    return np.asarray(
        -(((points - centre) / width) ** 2).sum(1) / 2 - len(centre) * math.log(width)
    )
