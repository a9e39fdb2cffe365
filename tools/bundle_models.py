"""Rebuild the bundled models from their recipes: python tools/bundle_models.py [NAME...]

Only the card and the weights are bundled: a validation report holds rows of the data.
"""

import shutil
import sys
from pathlib import Path

import heatuq
from heatuq.cli.terminal import progress_bar
from heatuq.surrogates.catalogue import BUNDLED, BUNDLED_FOLDER
from heatuq.surrogates.storage import CARD, WEIGHTS

ROOT = Path(__file__).parent.parent

for name in sys.argv[1:] or BUNDLED:
    out = ROOT / "results" / "models" / name
    with progress_bar() as progress:
        heatuq.train(ROOT / "recipes" / f"{name}.toml", out, progress=progress)
    (BUNDLED_FOLDER / name).mkdir(parents=True, exist_ok=True)
    for file in (CARD, WEIGHTS):
        shutil.copy(out / file, BUNDLED_FOLDER / name)
    print(f"{name}: see {out / 'report.html'}")
