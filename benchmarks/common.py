"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

from heatuq.surrogates.training.fitting import fit_model
from heatuq.surrogates.training.measurements import read_measurements
from heatuq.surrogates.training.plan import make_plan
from heatuq.surrogates.training.recipe import Recipe, read_recipe
from heatuq.surrogates.training.workshop import open_workshop

ROOT = Path(__file__).parent.parent
HEATUQ = str(Path(sys.executable).with_name("heatuq"))
HOT_CHANNEL = ROOT / "examples" / "pwr-hot-channel.toml"


def recipe_of(name, **changes):
    """A recipe of the repository, with some keys changed; `training` is merged."""
    table = read_recipe(ROOT / "recipes" / f"{name}.toml").model_dump(exclude_unset=True)
    training = table.get("training", {}) | changes.get("training", {})
    return Recipe.model_validate(table | changes | {"training": training})


def build_and_test(recipe):
    rows, test = read_measurements(recipe, ROOT / "recipes", "the benchmark")
    return rows[~test], rows[test]


def fit(recipe, rows, *, resumable=True):
    """Finished members are kept in results/checkpoints, so a long benchmark resumes."""
    checkpoints = ROOT / "results" / "checkpoints"
    checkpoints.mkdir(parents=True, exist_ok=True)
    plan = make_plan(recipe, rows, ROOT / "recipes", "the benchmark")
    with open_workshop(checkpoints if resumable else None) as shop:
        return fit_model(plan, rows, shop, name="benchmark").model


def print_table(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def process_seconds(command, repeats=1, status=0, **options):
    """The least wall time of a whole process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            list(map(os.fspath, command)), capture_output=True, text=True, **options
        )
        times.append(time.perf_counter() - start)
        if done.returncode != status:
            raise RuntimeError(f"{command} failed:\n{done.stdout[-1000:]}{done.stderr[-2000:]}")
    return min(times)


def chosen(*parts):
    """The parts named on the command line, or all of them."""
    return [part for part in parts if part.__name__ in (sys.argv[1:] or [part.__name__])]
