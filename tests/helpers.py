"""What the tests share."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
HOT_CHANNEL = (EXAMPLES / "pwr-hot-channel.toml").read_text()
TUBE = {"diameter": 0.008, "heated_length": 1.5, "pressure": 15500, "mass_flux": 3000}
COMMAND = [sys.executable, "-m", "heatuq"]
STANDARD = "{ mean = 0, std = 1 }"
ANGLE = f'{{ distribution = "uniform", lower = {-np.pi}, upper = {np.pi} }}'
ISHIGAMI = "np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2"


def needs(found, what):
    if not found:
        pytest.skip(f"needs {what}")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def function_study(folder, expression, more="", **inputs):
    """A study of `expression`, with each keyword as an input's line."""
    source = f"import numpy as np\n\ndef f({', '.join(inputs)}):\n    return {expression}\n"
    write(folder / "model.py", source)
    lines = "".join(f"{name} = {entry}\n" for name, entry in inputs.items())
    return write(folder / "study.toml", f'model = "model.py:f"\n[inputs]\n{lines}{more}\n')


def cli(*arguments, status=0, **options):
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def values(estimates):
    return [estimate.value for estimate in estimates.values()]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def wavy_table(rows, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.uniform(-2, 2, (2, rows))
    return pd.DataFrame(
        {"a [m]": a, "b": b, "y [kW]": np.sin(2 * a) + b + random.normal(0, 0.1, rows)}
    )


def quick_recipe(folder, table, more="", training=""):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "table.csv", index=False)
    return write(
        folder / "recipe.toml",
        f'data = "table.csv"\ntarget = "y"\ninputs = ["a", "b"]\n{more}\n'
        f"[training]\nweight_decay = 0.0005\nsteps = 200\n{training}\n",
    )
