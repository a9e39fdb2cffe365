"""Shape constraints as pairs of nearby points, between which the target must rise or fall."""

import numpy as np

from heatuq.arrays import Columns
from heatuq.surrogates.encoding import Encoding
from heatuq.surrogates.training.recipe import Band, Shape
from heatuq.surrogates.training.task import Probes

STEP = 0.1  # in standard deviations of the input
# Monotone slopes are kept this far from zero, since a penalty is only ever nearly met.
MARGIN = 0.04


def make_probes(
    shape: Shape, columns: Columns, encoding: Encoding, random: np.random.Generator
) -> Probes | None:
    if not shape:
        return None
    rows = len(next(iter(columns.values())))
    count = int(np.clip(4 * rows, 4096, 65_536))
    # The fewer the rows, the farther from them the shape must hold.
    jitter = float(np.clip(3 / rows**0.375, 0.07, 1.5))
    anchors = random.integers(rows, size=count)
    # Monotone inputs are probed twice as often as bands.
    turns = [name for name, rule in shape.items() for _ in range(2 - isinstance(rule, Band))]
    probed = random.choice(turns, count)
    start, end = {}, {}
    low, high, step = np.full(count, -np.inf), np.full(count, np.inf), np.full(count, STEP)
    for name, log in encoding.features[: len(columns)]:
        rule, chosen = shape.get(name), probed == name
        log = log or isinstance(rule, Band)
        axis = np.log(columns[name]) if log else columns[name]
        stride = STEP * axis.std()
        moved = axis[anchors] + jitter * axis.std() * random.normal(size=count)
        moved = np.clip(moved, axis.min(), axis.max() - stride * chosen)
        start[name], end[name] = (np.exp(x) if log else x for x in (moved, moved + stride * chosen))
        if isinstance(rule, Band):
            low[chosen], high[chosen] = (stride * exponent for exponent in rule.exponent)
            step[chosen] /= rule.weight
        elif rule == "increasing":
            low[chosen] = MARGIN * STEP * encoding.link_scale
        elif rule == "decreasing":
            high[chosen] = -MARGIN * STEP * encoding.link_scale
    (before, offset_before), (after, offset_after) = encoding.encode(start), encoding.encode(end)
    given = offset_after - offset_before
    low, high = ((bound - given) / encoding.target_scale for bound in (low, high))
    return Probes(before.T, after.T, low, high, step)
