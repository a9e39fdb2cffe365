"""What every model offers, whether a trained ensemble, a correlation or a user's function."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from heatuq.arrays import Columns, Floats, Mask, describe_rows, row_count
from heatuq.errors import HeatuqError
from heatuq.variables import Variable

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd


class Model(ABC):
    name: str
    checksum: str
    inputs: tuple[Variable, ...]
    output: Variable
    caveat: str = ""

    @abstractmethod
    def evaluate(self, columns: Columns, *, precise: bool = False) -> dict[str, Floats]:
        """Each output at each row, in the model's units. NaN marks a row without an answer."""

    @property
    def ranges(self) -> Mapping[str, tuple[float, float]]:
        """Where the model may be trusted, input by input."""
        return {}

    @property
    def alternatives(self) -> tuple[Variable, ...]:
        """Inputs that may stand in for one of `inputs`."""
        return ()

    def accepting(self, names: Collection[str]) -> "Model":
        """This model with the inputs, among its alternatives, that `names` offers."""
        return self

    def beyond_range(self, columns: Columns) -> dict[str, Mask]:
        """For each input with a range, the rows that leave it."""
        return {name: leaves(columns[name], *self.ranges[name]) for name in self.ranges}

    def outside(self, columns: Columns) -> Mask:
        masks = [np.zeros(row_count(columns), bool), *self.beyond_range(columns).values()]
        return np.asarray(np.any(masks, axis=0))

    def describe_range(self, name: str) -> str:
        low, high = self.ranges[name]
        unit = next(v.unit for v in (*self.inputs, *self.alternatives) if v.name == name)
        return f"{low:.6g} to {high:.6g} {unit}".strip()

    def predict(
        self,
        table: "pd.DataFrame | Mapping[str, Any] | str | Path",
        *,
        extrapolate: bool = False,
        interval: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> "pd.DataFrame":
        """The table's rows with `predicted`, `pi_low`, `pi_high`, `unit` and `domain`.

        A frame or a file names its units in its headings. A dict of arrays is in the model's units.
        """
        from heatuq.surrogates.prediction import predict

        return predict(self, table, extrapolate=extrapolate, interval=interval, mapping=columns)


def leaves(values: Floats, low: float, high: float) -> Mask:
    """A value on the edge is inside, whatever rounding its unit's conversion brought."""
    slack = 1e-9 * (high - low)
    return ~((values >= low - slack) & (values <= high + slack))


def require_finite(outputs: Columns, inputs: Columns, model: str) -> None:
    for name, values in outputs.items():
        if (failed := ~np.isfinite(values)).any():
            raise HeatuqError(
                f"{model} gives no finite {name} at {failed.sum():,} of {len(values):,} points, "
                f"such as:\n{describe_rows(inputs, failed)}\n"
                "Bound the inputs to where the model has an answer."
            )
