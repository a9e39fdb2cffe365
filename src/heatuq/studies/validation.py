"""What a validation found: `validation.json` and `scarcity.json` as typed objects."""

from typing import Literal

from heatuq.studies.results import FORMAT, ModelRecord, Record

VALIDATION_FILE, SCARCITY_FILE = "validation.json", "scarcity.json"


class Subset(Record):
    """Errors are predicted less measured: in percent of the measurement if `relative`."""

    label: str
    rows: int
    bias: float
    rms: float
    low: float  # the 5th percentile
    high: float  # the 95th
    coverage: float | None
    position: float | None = None  # along an input: the rows' median


class SlopeCheck(Record):
    rule: str
    violated: float  # the share of the rows
    exponents: list[float] | None  # the 5th and 95th percentiles


class DnbrLimit(Record):
    """The one-sided 95/95 limit from measured / predicted; null where the rows cannot give one."""

    limit: float | None
    method: str
    rows: int
    sources: int | None = None
    mean: float | None = None
    std: float | None = None
    effective_rows: float | None = None
    degrees_of_freedom: float | None = None
    k: float | None = None


class Curve(Record):
    label: str
    x: list[float]
    predicted: list[float]
    low: list[float]
    high: list[float]


class Histogram(Record):
    log: bool
    edges: list[float]
    counts: list[int]


class Section(Record):
    """The prediction along one input, with the others held."""

    input: str
    held: dict[str, float]
    curves: list[Curve]
    histogram: Histogram | None = None
    measured: list[tuple[float, float]] = []  # noqa: RUF012


class Experiment(Record):
    conditions: dict[str, float]
    predicted: float
    low: float
    high: float


class Scarcity(Record):
    format: int = FORMAT
    model: ModelRecord
    caveats: list[str]
    output: str
    units: dict[str, str]
    sections: list[Section]
    experiments: list[Experiment]
    versions: dict[str, str] = {}  # noqa: RUF012

    def _repr_html_(self) -> str:
        from heatuq.reports.validation import scarcity_page

        return scarcity_page(self).framed()


class Validation(Record):
    format: int = FORMAT
    model: ModelRecord
    source: str
    basis: str  # which rows were scored
    caveats: list[str]
    output: str
    units: dict[str, str]
    rows: int
    training_rows: int
    outside_rows: int
    metrics: dict[str, float]
    beside: dict[str, dict[str, float]]  # other rows, or the look-up table, by the same metrics
    coverage: dict[str, dict[str, float]]
    relative: bool
    unsafe: Literal["over", "under", "either"]  # which error is the unconservative one
    parity: list[tuple[float, float]]
    by_source: list[Subset]
    along: dict[str, list[Subset]]
    least_conservative: list[Subset]
    slopes: dict[str, SlopeCheck]
    dnbr: DnbrLimit | None
    slices: list[Section]
    scarcity: Scarcity | None
    search: list[dict[str, str | float]]
    versions: dict[str, str]
    command: str

    def _repr_html_(self) -> str:
        from heatuq.reports.validation import validation_page

        return validation_page(self).framed()
