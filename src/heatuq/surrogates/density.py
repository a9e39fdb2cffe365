"""How much training data lies near a point, from counts on a coarse grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatuq.arrays import Floats

BLOCK_VALUES = 80_000


@dataclass(frozen=True)
class Density:
    cells: Floats  # (cells, inputs): centres of the occupied grid cells, in scaled features
    counts: Floats
    radius: float
    threshold: float  # fewer rows than this nearby is `sparse`

    @cached_property
    def _kernel(self) -> Floats:
        """Turns (x, |x|^2, 1) into 1 - |x - cell|^2 / radius^2 for every cell."""
        cells = self.cells.astype(float) / self.radius
        kernel = np.vstack([2 * cells.T, -np.ones(len(cells)), 1 - (cells**2).sum(1)])
        return np.ascontiguousarray(kernel)

    def nearby(self, points: Floats) -> Floats:
        """A smooth count of the rows within `radius` of each point, (inputs, rows)."""
        scaled = points.T / self.radius
        terms = np.column_stack([scaled, (scaled**2).sum(1), np.ones(len(scaled))])
        counts, nearby = self.counts.astype(float), np.empty(len(terms))
        step = max(1, BLOCK_VALUES // len(counts))
        for start in range(0, len(terms), step):
            closeness = terms[start : start + step] @ self._kernel
            np.maximum(closeness, 0, out=closeness)
            closeness *= closeness
            nearby[start : start + step] = closeness @ counts
        return nearby

    def widening(self, nearby: Floats) -> Floats:
        """1 amid the data, 1.5 at the `sparse` threshold, 2 where there is none."""
        return np.asarray(1 + 1 / (1 + (nearby / self.threshold) ** 2))
