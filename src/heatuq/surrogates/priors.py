"""Physics that a network can lean on. A prior gives NaN where it has no solution."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np

from heatuq.arrays import Columns, Floats, row_count, take

Prior = Callable[[Columns], Floats]

# name -> its module in `chf`, and what it is
CHF_PRIORS = {
    "lut": ("lut", "The 2006 Groeneveld look-up table"),
    "sublayer": ("sublayer", "A liquid-sublayer dryout model from published closures"),
    "biasi": ("correlations", "The Biasi (1967) correlation"),
    "bowring": ("correlations", "The Bowring (1972) correlation"),
}
POWER_LAW = "power-law"
BLOCK_ROWS = 8192


def chf_prior(name: str) -> Prior:
    """CHF in kW/m^2: in local mode if the columns hold a quality, else by heat balance."""
    return partial(_chf, name)


def _chf(name: str, columns: Columns) -> Floats:
    from heatuq.surrogates.chf.channel import Channel

    physics = getattr(import_module(f"heatuq.surrogates.chf.{CHF_PRIORS[name][0]}"), name)
    flux = np.empty(row_count(columns))
    with np.errstate(all="ignore"):
        for start in range(0, len(flux), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            flux[block] = physics(Channel.from_columns(take(columns, block))) / 1e3
    return np.where(flux > 0, flux, np.nan)
