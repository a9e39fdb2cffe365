"""The pure functions, against closed forms and published tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference_functions import PROBLEMS
from scipy import stats

from heatuq.analyses import propagation, salib
from heatuq.analyses.dnbr_limit import dnbr_limit, owen_k
from heatuq.analyses.intervals import binomial_interval
from heatuq.analyses.sobol import Design, sobol_indices


def evaluated(problem, samples, seed):
    scores = np.random.default_rng(seed).normal(size=(2, len(problem.laws), samples))
    design = Design(
        *(
            np.array([law.from_normal(z) for law, z in zip(problem.laws, s, strict=True)])
            for s in scores
        )
    )
    return design, problem.function(design.points()).reshape(-1, samples)


@pytest.mark.parametrize("name", PROBLEMS)
def test_indices_beat_pick_and_freeze_tenfold(name):
    problem = PROBLEMS[name]
    design, y = evaluated(problem, 2048, 0)
    found = sobol_indices(problem.laws, design, y)
    error, plain = (
        np.linalg.norm(v - problem.truth()) for v in (found.value, salib.on_dakotas_design(y))
    )
    assert error < plain / 10
    assert (abs(found.value - problem.truth()) < 2.5 * found.half_width).all()


def test_intervals_cover_the_truth():
    problem = PROBLEMS["Sobol g"]
    runs = [sobol_indices(problem.laws, *evaluated(problem, 256, seed)) for seed in range(40)]
    assert 0.9 <= np.mean([abs(r.value - problem.truth()) <= r.half_width for r in runs]) <= 0.99


def test_published_indices():
    np.testing.assert_allclose(
        PROBLEMS["Ishigami"].truth()[1], [0.557589, 0.442411, 0.243684], atol=1e-6
    )
    np.testing.assert_allclose(PROBLEMS["Sobol g"].truth()[0, :2], [0.716192, 0.179048], atol=1e-6)


def test_wilks_orders():
    sizes = [59, 93, 124, 153, 181]
    assert [propagation.wilks_order(n) for n in sizes] == [1, 2, 3, 4, 5]
    assert [propagation.wilks_order(n - 1) for n in sizes] == [0, 1, 2, 3, 4]


def test_both_tolerance_bounds_hold_95_times_in_100():
    bounds = [
        propagation.tolerance_bounds(y) for y in np.random.default_rng(0).random((1000, 2048))
    ]
    assert 0.935 < np.mean([bound.lower < 0.05 for bound in bounds]) < 0.975
    assert 0.935 < np.mean([bound.upper > 0.95 for bound in bounds]) < 0.975


def test_intervals_of_a_skewed_sample_cover():
    law = stats.gamma(3)
    samples = np.sort(law.rvs((400, 2048), random_state=0))
    found = [[*propagation.moments(y), propagation.percentile(y, 0.95)] for y in samples]
    for column, truth in zip(zip(*found, strict=True), [3, 3**0.5, law.ppf(0.95)], strict=True):
        assert 0.92 < np.mean([e.low <= truth <= e.high for e in column]) < 0.98


def test_normality_is_kolmogorov_and_smirnovs():
    y = np.sort(np.random.default_rng(1).normal(size=2000))
    expected = stats.kstest(y, stats.norm(y.mean(), y.std(ddof=1)).cdf).statistic
    assert propagation.normality(y).statistic == pytest.approx(expected)
    assert propagation.normality(y).normal
    assert not propagation.normality(np.exp(y / 3)).normal


@given(st.integers(0, 50), st.integers(0, 500))
def test_the_binomial_interval_is_clopper_and_pearsons(hits, misses):
    count = hits + misses + 1
    expected = stats.binomtest(hits, count).proportion_ci()
    assert binomial_interval(hits / count, count) == pytest.approx(tuple(expected), abs=1e-9)


def test_owens_k_and_the_dnbr_limit():
    found = [owen_k(n, n - 1) for n in (10, 30, 100, 1000)]
    assert found == pytest.approx([2.9110, 2.2198, 1.9265, 1.7273], abs=1e-4)
    scores = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    assert dnbr_limit(1 + 0.08 * scores / scores.std(ddof=1), None).limit == pytest.approx(
        1.1822, abs=1e-4
    )


def test_the_limit_holds_for_a_new_source():
    random, sources = np.random.default_rng(0), np.arange(12).repeat([80, 60, 40] + [15] * 9)
    truth = 1 / (1 - 1.645 * np.hypot(0.06, 0.05))
    tables = [
        1 + random.normal(0, 0.06, 12)[sources] + random.normal(0, 0.05, len(sources))
        for _ in range(300)
    ]
    assert np.mean([dnbr_limit(ratios, sources).limit >= truth for ratios in tables]) >= 0.93
    assert np.mean([dnbr_limit(ratios, None).limit >= truth for ratios in tables]) < 0.8


def test_a_tail_that_one_source_holds_counts_for_little():
    sources, scatter = np.arange(400) // 100, np.random.default_rng(0).normal(size=400)
    ratios = 1 + scatter * np.where(sources == 0, 0.2, 0.02)
    assert dnbr_limit(ratios, sources).effective_rows < 30
    assert dnbr_limit(ratios, sources).limit >= dnbr_limit(ratios, None).limit


def test_skewed_ratios_get_order_statistics():
    ratios = 1.2 - np.random.default_rng(0).gamma(2, 0.05, 93)
    found = dnbr_limit(ratios, None)
    assert (found.limit, found.method[:5]) == (1 / np.sort(ratios)[1], "order")
