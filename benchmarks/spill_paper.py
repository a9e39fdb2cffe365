"""The spill-fire paper's studies, redone: the tables of docs/papers.md."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, print_table

import heatuq

FOLDER = ROOT / "examples" / "spill-fire"
# Main and total indices of the paper's Tables 8 and 9.
PAPER = {
    "fixed": {
        "fuel_volume": (0.544, 0.555),
        "ignition_delay": (0.081, 0.093),
        "fuel_parameter": (0.226, 0.292),
        "substrate_conductivity": (0.095, 0.134),
    },
    "continuous": {
        "discharge_rate": (0.418, 0.418),
        "slope": (0.0003, 0.0003),
        "fuel_parameter": (0.393, 0.394),
        "substrate_conductivity": (0.186, 0.187),
    },
}


def compare(kind, scratch):
    cases = FOLDER / f"{kind}-cases.csv"
    ours = heatuq.batch(FOLDER / f"{kind}.toml", cases, scratch / kind, report=False)
    paper = pd.read_csv(cases, skiprows=1)
    pairs = [
        (ours["peak_hrr.inputs_only.mean"], ours["peak_hrr.inputs_only.std"]),
        (paper["paper_mean [kW]"], paper["paper_std [kW]"]),
    ]
    columns = [
        column
        for mean, std in pairs
        for column in (mean.round().astype(int), std.round(1), (100 * std / mean).round(1))
    ]
    normal = np.where(ours["peak_hrr.inputs_only.normality.normal"], "yes", "no")
    headings = [kind, "mean", "deviation", "CoV %", "paper's mean", "deviation", "CoV %", "normal"]
    print_table(headings, zip(range(1, len(ours) + 1), *columns, normal, strict=True))
    rows = []
    for name, figures in PAPER[kind].items():
        indices = (ours[f"peak_hrr.sobol.{which}.{name}"] for which in ("main", "total"))
        rows.append([name, *(f"{i.mean():.3f} ± {i.std():.3f}" for i in indices), *figures])
    print_table([kind, "main", "total", "paper's main", "paper's total"], rows)


def ladder(scratch):
    """The whole ladder for one case, by a tolerance that cannot be met."""
    (scratch / "s.toml").write_text((FOLDER / "fixed.toml").read_text() + "tolerance = 1e-12\n")
    rungs = heatuq.run(scratch / "s.toml").outputs["peak_hrr"].sobol.ladder
    printed = np.array(
        [[*rung.dakota.main.values(), *rung.dakota.total.values()] for rung in rungs]
    )
    changes = {
        "Dakota": abs(np.diff(printed, axis=0)).max(1),
        "heatuq": [r.change for r in rungs[1:]],
    }
    rows = ([who, *(f"{change:.1g}" for change in values)] for who, values in changes.items())
    print_table(["largest change at N", *(str(rung.samples) for rung in rungs[1:])], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for kind in PAPER:
            compare(kind, Path(folder))
        ladder(Path(folder))
