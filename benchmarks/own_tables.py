"""Default recipes on tables that they were not tuned to, against scikit-learn's defaults.

python benchmarks/own_tables.py
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from reference_functions import BOREHOLE_LAWS, borehole
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heatuq

FRESH_ROWS, REPEATS = 5000, 5


def friedman(seed, repeat):
    x, y = datasets.make_friedman1(200 + FRESH_ROWS, noise=1, random_state=seed + repeat)
    return x, y, np.arange(len(y)) < 200


def noisy_borehole(seed, repeat):
    random = np.random.default_rng(seed + repeat)
    x = np.array([law.from_normal(random.normal(size=2000 + FRESH_ROWS)) for law in BOREHOLE_LAWS])
    y = borehole(x) + random.normal(0, 2, x.shape[1])
    return x.T, y, np.arange(len(y)) < 2000


def diabetes(seed, repeat):
    """The repeats are the folds of one split."""
    x, y = datasets.load_diabetes(return_X_y=True)
    return x, y, np.random.default_rng(seed).permutation(len(y)) % REPEATS != repeat


def scores(x, y, build):
    """Mean squared errors of heatuq, the MLP and boosting, then heatuq's coverage."""
    frame = pd.DataFrame(x).add_prefix("x")
    with tempfile.TemporaryDirectory() as folder:
        frame[build].assign(y=y[build]).to_csv(Path(folder) / "t.csv", index=False)
        recipe = Path(folder) / "r.toml"
        recipe.write_text(f'data = "t.csv"\ntarget = "y"\ninputs = {list(frame)}\n')
        model = heatuq.train(recipe, Path(folder) / "m", report=False)
    found = model.predict(frame[~build], extrapolate=True)
    network = make_pipeline(StandardScaler(), MLPRegressor(random_state=0))
    rivals = [
        TransformedTargetRegressor(network, transformer=StandardScaler()),
        GradientBoostingRegressor(random_state=0),
    ]
    with warnings.catch_warnings(action="ignore"):
        others = [rival.fit(x[build], y[build]).predict(x[~build]) for rival in rivals]
    errors = [np.mean((p - y[~build]) ** 2) for p in (found.predicted, *others)]
    return [*errors, np.mean((found.pi_low <= y[~build]) & (y[~build] <= found.pi_high))]


def rows(seed):
    for table in (friedman, noisy_borehole, diabetes):
        *errors, covered = np.mean([scores(*table(seed, r)) for r in range(REPEATS)], axis=0)
        yield [table.__name__, *(f"{error**0.5:.3g}" for error in errors), f"{100 * covered:.1f}"]


if __name__ == "__main__":
    headings = ["table", "RMSE, heatuq", "MLP", "gradient boosting", "coverage %"]
    print_table(headings, rows(seed=0))
