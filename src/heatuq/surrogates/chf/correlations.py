"""The Biasi (1967) and Bowring (1972) correlations, in W/m^2."""

import numpy as np

from heatuq.arrays import Floats
from heatuq.surrogates.chf.channel import Channel


def biasi(channel: Channel) -> Floats:
    bar, flow = channel.pressure / 1e5, channel.mass_flux / 10
    size = (100 * channel.diameter) ** np.where(channel.diameter >= 0.01, -0.4, -0.6)
    f = 0.7249 + 0.099 * bar * np.exp(-0.032 * bar)
    h = -1.159 + 0.149 * bar * np.exp(-0.019 * bar) + 8.99 * bar / (10 + bar**2)
    start, rise = channel.quality_line

    def branch(slope: Floats, limit: Floats | float) -> Floats:
        return np.asarray(slope * (limit - start) / (1 + slope * rise))

    low_quality = branch(1.883e7 * size * flow ** (-1 / 6), f * flow ** (-1 / 6))
    high_quality = np.where(h > 0, branch(3.78e7 * h * size * flow**-0.6, 1), np.nan)
    return np.where(channel.mass_flux < 300, high_quality, np.fmax(low_quality, high_quality))


def bowring(channel: Channel) -> Floats:
    reduced, diameter, flow = 0.145e-6 * channel.pressure, channel.diameter, channel.mass_flux

    def term(power: float, rate: float) -> Floats:
        return np.asarray(reduced**power * np.exp(rate * (1 - reduced)))

    low = reduced < 1
    f1 = np.where(low, (term(18.942, 20.89) + 0.917) / 1.917, term(-0.368, 0.648))
    f2 = f1 / np.where(low, (term(1.316, 2.444) + 0.309) / 1.309, term(-0.448, 0.245))
    f3 = np.where(low, (term(17.023, 16.658) + 0.667) / 1.667, reduced**0.219)
    f4 = f3 * reduced**1.649
    b = channel.water.latent_heat * diameter * flow / 4
    a = 2.317 * b * f1 / (1 + 0.0143 * f2 * np.sqrt(diameter) * flow)
    c = 0.077 * f3 * diameter * flow / (1 + 0.347 * f4 * (flow / 1356) ** (2 - 0.5 * reduced))
    start, rise = channel.quality_line
    return np.asarray((a - b * start) / (c + b * rise))
