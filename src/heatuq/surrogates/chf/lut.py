"""The 2006 Groeneveld look-up table, in W/m^2."""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from heatuq.arrays import Floats, Integers
from heatuq.surrogates import datasets
from heatuq.surrogates.chf.channel import Channel

PRESSURES = np.array([100, 300, 500, *range(1000, 21001, 1000)]) * 1e3
MASS_FLUXES = np.array([0.0, 50, 100, 300, 500, 750, *range(1000, 8001, 500)])
QUALITIES = np.array([-50, -40, -30, *range(-20, 51, 5), *range(60, 101, 10)]) / 100


@cache
def _table(path: Path) -> Floats:
    return np.loadtxt(path).reshape(len(PRESSURES), len(MASS_FLUXES), len(QUALITIES)) * 1e3


def _locate(grid: Floats, values: Floats) -> tuple[Integers, Floats]:
    """Each value's cell and its place in it. Past the grid's ends, the edge value holds."""
    cell = np.clip(np.searchsorted(grid, values) - 1, 0, len(grid) - 2)
    return cell, np.clip((values - grid[cell]) / (grid[cell + 1] - grid[cell]), 0, 1)


def lut(channel: Channel) -> Floats:
    table = _table(datasets.locate("lut-2006"))
    (p, p_share), (g, g_share) = (
        _locate(PRESSURES, channel.pressure),
        _locate(MASS_FLUXES, channel.mass_flux),
    )
    curves = (
        sum(
            table[p + i, g + j]
            * ((p_share if i else 1 - p_share) * (g_share if j else 1 - g_share))[:, None]
            for i, j in product((0, 1), repeat=2)
        )
        * np.sqrt(0.008 / channel.diameter)[:, None]
    )
    rows = np.arange(len(curves))

    def at_quality(quality: Floats) -> Floats:
        x, share = _locate(QUALITIES, quality)
        return np.asarray(curves[rows, x] * (1 - share) + curves[rows, x + 1] * share)

    if channel.local:
        return at_quality(channel.state)
    return channel.first_crossing(lambda flux: at_quality(channel.quality(flux)) - flux)
