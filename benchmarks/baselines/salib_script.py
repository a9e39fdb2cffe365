"""The hot-channel study by hand: python salib_script.py MODEL_FOLDER N [CASES]"""

import csv
import sys
from pathlib import Path

import numpy as np
from SALib.analyze import sobol as analysis
from SALib.sample import sobol as design
from torch_ensemble import Ensemble


def study(model, samples, pressure=15.5, mass_flux=3000, quality=0.05):
    problem = {
        "num_vars": 4,
        "names": ["diameter", "pressure", "mass_flux", "quality"],
        "bounds": [
            [0.008, 4e-5],
            [1e3 * pressure, 200],
            [mass_flux, 0.025 * mass_flux],
            [quality, 0.01],
        ],
        "dists": ["norm"] * 4,
    }
    x = design.sample(problem, samples, calc_second_order=False, seed=1)
    y = model(dict(zip(problem["names"], x.T, strict=True), heated_length=np.full(len(x), 1.5)))
    found = analysis.analyze(problem, y, calc_second_order=False)
    print(y.mean(), y.std(), found["S1"], found["ST"])


if __name__ == "__main__":
    ensemble = Ensemble(sys.argv[1])
    cases = csv.DictReader(Path(sys.argv[3]).read_text().splitlines()) if sys.argv[3:] else [{}]
    for case in cases:
        study(ensemble, int(sys.argv[2]), **{k: float(v) for k, v in case.items() if k != "case"})
