"""What is particular to a CHF recipe: its guard against leakage, and its defaults."""

from collections.abc import Collection

import numpy as np

from heatuq.arrays import Floats, Mask
from heatuq.errors import InputError
from heatuq.surrogates.chf.channel import TUBE
from heatuq.surrogates.training.recipe import Band, Shape
from heatuq.variables import Variable

SOURCE = Variable("group", aliases=("reference_id", "source"))
ROW_NUMBER = Variable("number")
INLETS = ("inlet_subcooling", "inlet_temperature")
LOGGED = ("diameter", "heated_length", "pressure", "mass_flux", "chf")
# The network sees these on both scales: CHF turns steeply at both ends of their ranges.
ALSO_LINEAR = ("pressure", "mass_flux")

LOCAL_SHAPE: Shape = {
    "quality": "decreasing",
    "diameter": Band(exponent=[-0.9, 0.1]),
    "heated_length": Band(exponent=[-1.1, 0.05], weight=0.12),
}
INLET_SHAPE: Shape = {
    "inlet_subcooling": "increasing",
    "inlet_temperature": "decreasing",
    "diameter": Band(exponent=[-0.5, 1.5]),
    "heated_length": Band(exponent=[-1.2, 0.0]),
}


def default_shape(inputs: Collection[str]) -> Shape:
    shape = INLET_SHAPE if any(name in inputs for name in INLETS) else LOCAL_SHAPE
    return {name: rule for name, rule in shape.items() if name in inputs}


def refuse_leak(inputs: Collection[str], source: str) -> None:
    if "quality" in inputs and (inlet := next((n for n in INLETS if n in inputs), None)):
        raise InputError(
            f"{source}: inputs: quality and {inlet} together fix the measured CHF through the "
            "energy balance, so the target would leak into the inputs and the scores would mean "
            "nothing. Keep one of the two."
        )


def require_prior_inputs(inputs: Collection[str], prior: str, source: str) -> None:
    states = [name for name in ("quality", *INLETS) if name in inputs]
    if not states or any(variable.name not in inputs for variable in TUBE):
        raise InputError(
            f"{source}: prior: '{prior}' predicts chf from diameter, heated_length, pressure, "
            "mass_flux and one of quality, inlet_subcooling or inlet_temperature. List those."
        )


def is_test_row(number: Floats) -> Mask:
    """The NRC database's test rows, on which no model trains, stops, calibrates or is chosen."""
    return np.asarray(number % 8 == 0)
