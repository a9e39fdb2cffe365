"""Rewrite the package's water property fits from CoolProp."""

import json

import numpy as np
from CoolProp.CoolProp import PropsSI
from numpy.polynomial import chebyshev

from heatuq.surrogates.chf import water


def pressures(nodes):
    logit = water.LOGIT_RANGE[0] + (nodes + 1) / 2 * np.ptp(water.LOGIT_RANGE)
    return water.CRITICAL_PRESSURE / (1 + np.exp(-logit))


def saturated(key, pressure, quality=0):
    return PropsSI(key, "P", pressure, "Q", quality, "Water")


def saturation_fit(terms=40):
    nodes = chebyshev.chebpts1(5 * terms)
    p = pressures(nodes)
    values = [saturated("T", p), saturated("D", p), saturated("D", p, 1)]
    values += [saturated("H", p, 1) - saturated("H", p), *(saturated(key, p) for key in "VLCI")]
    return chebyshev.chebfit(nodes, np.log(values).T, terms - 1)


def mean_heat_capacity_fit(terms=20):
    nodes = chebyshev.chebpts1(2 * terms)
    across, down = (grid.ravel() for grid in np.meshgrid(nodes, nodes))
    p = pressures(across)
    boiling = saturated("T", p)
    drop = np.maximum(((down + 1) / 2) ** 3 * (boiling - water.TRIPLE_POINT), 1e-5)
    enthalpy = PropsSI("H", "P|liquid", p, "T", boiling - drop, "Water")
    capacity = np.where(drop < 1e-3, saturated("C", p), (saturated("H", p) - enthalpy) / drop)
    basis = chebyshev.chebvander2d(across, down, [terms - 1, terms - 1])
    return np.linalg.lstsq(basis, np.log(capacity))[0].reshape(terms, terms)


fits = {"saturation": saturation_fit(), "mean_heat_capacity": mean_heat_capacity_fit()}
water.FIT_FILE.write_text(json.dumps({k: v.round(11).tolist() for k, v in fits.items()}) + "\n")
