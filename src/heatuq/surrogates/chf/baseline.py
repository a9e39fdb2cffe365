"""A CHF prior on its own, as a baseline model."""

from collections.abc import Collection, Mapping
from typing import final

from heatuq import __version__
from heatuq.arrays import Columns, Floats
from heatuq.surrogates.chf import channel
from heatuq.surrogates.model import Model
from heatuq.surrogates.priors import CHF_PRIORS, chf_prior
from heatuq.variables import Variable

STATES = (channel.QUALITY, channel.INLET_SUBCOOLING, channel.INLET_TEMPERATURE)
# diameter, heated length, pressure, mass flux, quality
RANGES = {
    "lut": ((0.002, 0.025), (0.05, 20), (100, 21000), (0, 8000), (-0.5, 1)),
    "sublayer": ((0.002, 0.016), (0.05, 20), (100, 20000), (8, 8000), (-0.5, 1)),
    "biasi": ((0.003, 0.0375), (0.2, 6), (270, 14000), (100, 6000), (-0.5, 1)),
    "bowring": ((0.002, 0.045), (0.15, 3.7), (200, 19000), (136, 18600), (-0.5, 1)),
}


@final
class Baseline(Model):
    def __init__(self, prior: str, state: Variable = channel.QUALITY) -> None:
        self.prior, self.description = prior, CHF_PRIORS[prior][1]
        self.name = prior if state is channel.QUALITY else f"{prior}-inlet"
        self.checksum = f"heatuq {__version__}"
        self.inputs, self.output = (*channel.TUBE, state), channel.CHF
        self.caveat = (
            f"{self.description} is a baseline whose error is not calibrated: no figure here "
            "includes model error, and it gets no failure probability."
        )

    @property
    def ranges(self) -> Mapping[str, tuple[float, float]]:
        names = [variable.name for variable in (*channel.TUBE, channel.QUALITY)]
        limits = dict(zip(names, RANGES[self.prior], strict=True))
        return {v.name: limits[v.name] for v in self.inputs if v.name in limits}

    @property
    def alternatives(self) -> tuple[Variable, ...]:
        return tuple(state for state in STATES if state not in self.inputs)

    def accepting(self, names: Collection[str]) -> "Baseline":
        states = STATES if self.inputs[-1] is channel.QUALITY else STATES[1:]
        return Baseline(self.prior, next((s for s in states if s.name in names), self.inputs[-1]))

    def evaluate(self, columns: Columns, *, precise: bool = False) -> dict[str, Floats]:
        return {"chf": chf_prior(self.prior)({v.name: columns[v.name] for v in self.inputs})}
