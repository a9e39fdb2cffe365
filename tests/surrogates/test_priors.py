import numpy as np
import pandas as pd
import pytest
from helpers import needs

from heatuq.surrogates.chf import channel, water
from heatuq.surrogates.priors import chf_prior

TUBES = {
    "diameter": np.array([8, 8, 10, 4, 12, 6, 8, 10]) / 1e3,
    "heated_length": np.array([1, 2, 0.5, 0.25, 3, 1, 1.5, 1]),
    "pressure": np.array([7, 15.5, 14, 0.5, 7, 3, 18, 0.2]) * 1e3,
    "mass_flux": np.array([2000.0, 3500, 3000, 5000, 1000, 500, 1500, 300]),
}
STATES = {
    "quality": np.array([0.2, 0, -0.15, -0.05, 0.45, 0.6, 0.1, 0.4]),
    "inlet_subcooling": np.array([400.0, 500, 700, 400, 200, 300, 300, 200]),
}
# From an independent implementation of the same equations.
SPOT_VALUES = {
    ("sublayer", "inlet_subcooling"): [2906.8, 2171, 6223.6, 10070, 924.31, 1013.9, 1047.9, 1035.8],
    ("sublayer", "quality"): [3104.6, 3281.6, 5116.5, 12025, 1191.2, 860.82, 1867.6, 2116.7],
    ("biasi", "inlet_subcooling"): [3126.7, 1983.4, 4987.7, 5422.4, 1224.1, 1390.5, 966.15, 992.03],
    ("biasi", "quality"): [3603.9, 2543.1, 3572.5, 5293.3, 2106.9, 4933.7, 2230.6, 1245.5],
    ("bowring", "inlet_subcooling"): [3119.5, 1889.5, 5897.3, 4792.3, 1231.8, 1351.6, 832.62, 1150],
    ("bowring", "quality"): [3537.3, 2389.5, 4326.9, 4335.6, 2639.1, 4779.1, 1160.6, 4824.2],
}


@pytest.mark.parametrize(("prior", "state"), SPOT_VALUES)
def test_spot_values(prior, state):
    found = chf_prior(prior)({**TUBES, state: STATES[state]})
    np.testing.assert_allclose(found, SPOT_VALUES[prior, state], rtol=2e-4)


def test_the_look_up_table_equals_the_oracle(data, nrc):
    needs((data / "chf_lut_reference.csv").exists(), "chf_lut_reference.csv beside the data")
    found = chf_prior("lut")({name: nrc[name].to_numpy() for name in (*TUBES, "quality")})
    oracle = pd.read_csv(data / "chf_lut_reference.csv")["CHF LUT"]
    np.testing.assert_allclose(found, oracle, rtol=1e-9)


@pytest.mark.parametrize("prior", ["lut", "sublayer", "biasi", "bowring"])
def test_the_two_modes_meet_on_the_energy_balance(data, prior):
    inlet = {**TUBES, "inlet_subcooling": STATES["inlet_subcooling"]}
    chf = chf_prior(prior)(inlet)
    local = chf_prior(prior)({**TUBES, "quality": channel.outlet_quality(inlet, chf)})
    np.testing.assert_allclose(local, chf, rtol=1e-6)


def test_water_matches_coolprop():
    from CoolProp.CoolProp import PropsSI

    pressure = np.geomspace(1.03e5, 2.09e7, 23)

    def saturated(key, quality=0):
        return PropsSI(key, "P", pressure, "Q", quality, "Water")

    expected = [
        saturated("T"),
        saturated("D"),
        saturated("D", 1),
        saturated("H", 1) - saturated("H"),
    ]
    expected += [saturated(key) for key in "VLCI"]
    np.testing.assert_allclose(water.saturation(pressure), expected, rtol=3e-4)
    cold = 0.4 * 280 + 0.6 * saturated("T")
    subcooling = saturated("H") - PropsSI("H", "P", pressure, "T", cold, "Water")
    np.testing.assert_allclose(water.subcooling(pressure, cold), subcooling, rtol=2e-4)
