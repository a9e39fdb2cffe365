import pytest
from hypothesis import given
from hypothesis import strategies as st

from heatuq import units
from heatuq.errors import InputError
from heatuq.variables import Variable


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [
        ("2250 psia", "kPa", 15513.204),
        ("155 bar", "MPa", 15.5),
        ("1 gpm", "L/min", 3.785411784),
        ("3000 kg/m2s", "kg/m^2/s", 3000),
        ("3000 kg/m^2 s", "kg/m^2/s", 3000),
        ("3000 kg/(m²·s)", "kg/m^2/s", 3000),
        ("1 Mlbm/hr-ft2", "kg/m^2/s", 1356.2299),
        ("1 MBtu/hr-ft2", "kW/m2", 3154.5907),
        ("1 Btu/lbm", "kJ/kg", 2.326),
        ("1.4 W/mK", "W/m/K", 1.4),
        ("212 °F", "C", 100),
        ("0.315 in", "mm", 8.001),
        ("5 %", "", 0.05),
    ],
)
def test_units_are_read_as_engineers_mean_them(written, unit, value):
    assert units.value_of(written, Variable("x", unit)) == pytest.approx(value, rel=1e-7)


def test_a_deviation_in_fahrenheit_is_a_difference():
    assert units.value_of("4 degF", Variable("t", "K"), difference=True) == pytest.approx(20 / 9)


@pytest.mark.parametrize(
    ("written", "cure"),
    [("2250 psig", "gauge"), (2250, "never guessed"), ("3 m", "wrong kind"), ("15,5 MPa", "comma")],
)
def test_what_could_be_misread_is_refused(written, cure):
    with pytest.raises(InputError, match=cure):
        units.value_of(written, Variable("pressure", "kPa"))


SCALES = st.sampled_from(["degC", "degF", "K", "R"])


@given(st.floats(-1e4, 1e4), SCALES, SCALES)
def test_a_conversion_and_its_inverse_cancel(value, source, target):
    there = units.conversion(source, target)(value)
    assert units.conversion(target, source)(there) == pytest.approx(value, abs=1e-8)
