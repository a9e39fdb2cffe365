"""Where a trained model lacks data: its band along each input, and the experiments to run next."""

from collections.abc import Mapping, Sequence

import numpy as np

from heatuq.analyses.provenance import model_record, versions
from heatuq.arrays import Columns, Floats
from heatuq.studies.validation import Curve, Experiment, Histogram, Scarcity, Section
from heatuq.surrogates.chf import channel
from heatuq.surrogates.model import Model
from heatuq.surrogates.prediction import predict_columns
from heatuq.surrogates.trained import TrainedModel

CURVE_POINTS = 61
CANDIDATES = 2000
EXPERIMENTS = 8


def curve(model: Model, columns: Columns, x: Floats, label: str = "") -> Curve:
    """Points without an answer are left out; a model without an interval gets an empty band."""
    found = predict_columns(model, columns, extrapolate=True)
    kept = np.isfinite(found.predicted)
    banded = kept & np.isfinite(found.pi_low)
    return Curve(
        label=label,
        x=x[kept].tolist(),
        predicted=found.predicted[kept].tolist(),
        low=found.pi_low[banded].tolist(),
        high=found.pi_high[banded].tolist(),
    )


def scarcity(
    model: TrainedModel,
    along: Sequence[str],
    by: str | None = None,
    levels: Mapping[str, float] | None = None,
) -> Scarcity:
    sections = []
    for name in along:
        histogram = Histogram(**model.card["histograms"][name])
        spacing = np.geomspace if histogram.log else np.linspace
        x = spacing(histogram.edges[0], histogram.edges[-1], CURVE_POINTS)
        held = {key: value for key, value in model.card["medians"].items() if key not in (name, by)}
        variants = {f"{by} = {text}": {by: value} for text, value in (levels or {}).items() if by}
        curves = [
            curve(
                model,
                {k: np.full(len(x), v) for k, v in (held | extra).items()} | {name: x},
                x,
                label,
            )
            for label, extra in (variants or {"": {}}).items()
        ]
        sections.append(Section(input=name, held=held, curves=curves, histogram=histogram))
    return Scarcity(
        model=model_record(model),
        caveats=[model.caveat] if model.caveat else [],
        output=model.output.name,
        units={variable.name: variable.unit for variable in (*model.inputs, model.output)},
        sections=sections,
        versions=versions(),
        experiments=next_experiments(model),
    )


def next_experiments(model: TrainedModel) -> list[Experiment]:
    """Greedily, the conditions with the most doubt in and around them that data would remove.

    Candidates lie near the data, since most corners of the inputs' box cannot be set up.
    """
    encoding, density = model.ensemble.encoding, model.ensemble.density
    random = np.random.default_rng(0)
    anchors = density.cells[random.integers(len(density.cells), size=CANDIDATES)]
    reach = density.radius / np.sqrt(anchors.shape[1])
    moved = encoding.inputs_at((anchors + 1.5 * reach * random.normal(size=anchors.shape)).T)
    columns = {name: np.clip(values, *model.ranges[name]) for name, values in moved.items()}
    assessment = model.assess(columns)
    doubt = (assessment.spread * density.widening(assessment.nearby)) ** 2
    # Where the members share no idea at all, the point is too far out to be the next step.
    wild = max(0.15 * encoding.link_scale, float(np.quantile(assessment.spread, 0.7)))
    doubt *= assessment.spread <= wild
    predicted, (low, high) = model.unlink(assessment.centre), model.bounds(assessment)
    if model.output == channel.CHF and channel.is_whole_tube(columns):
        doubt *= channel.can_be_set_up(columns, predicted)
    points = encoding.locate(columns).T
    squares = (points**2).sum(1)
    distances = squares[:, None] + squares - 2 * points @ points.T
    closeness = np.exp(-distances / (2 * density.radius**2))
    chosen = []
    for _ in range(EXPERIMENTS):
        chosen.append(best := int(np.argmax(doubt * (closeness @ np.sqrt(doubt)) ** 0.5)))
        doubt = doubt * (1 - np.sqrt(closeness[best])) ** 2
    return [
        Experiment(
            conditions={name: values[row] for name, values in columns.items()},
            predicted=predicted[row], low=low[row], high=high[row],
        )
        for row in dict.fromkeys(chosen)
    ]  # fmt: skip
