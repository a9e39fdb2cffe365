"""A trained model as a Fortran module that needs no library, and a program that checks it."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from heatuq import __version__
from heatuq.arrays import Floats
from heatuq.errors import InputError
from heatuq.surrogates.network import ACTIVATIONS
from heatuq.surrogates.priors import POWER_LAW
from heatuq.surrogates.trained import TrainedModel

CHECK_ROWS = 1000
# Fortran 2008 allows 132 columns and 255 continuation lines.
LINES_PER_STATEMENT = 200


def refuse_prior(card: Mapping[str, Any]) -> None:
    if card["method"] == "residual" and card["prior"] != POWER_LAW:
        reason = (
            "is a table that heatuq may not pass on" if card["prior"] == "lut" else "is Python code"
        )
        raise InputError(
            f"{card['name']} cannot be exported: it needs its prior, {card['prior']}, which "
            f'{reason}. Train it with method = "plain" or "hybrid-loss".'
        )


def _real(value: float) -> str:
    return f"{float(np.clip(value, -1e300, 1e300))!r}_dp"


def _data(values: Floats, name: str) -> Iterator[str]:
    """DATA statements that fill a one-dimensional array."""
    flat = np.asarray(values).ravel()
    single = flat.dtype == np.float32
    texts = (
        [f"{x:.8e}" if abs(x) > 1e-30 else "0." for x in flat.tolist()]
        if single
        else list(map(_real, flat))
    )
    across = 7 if single else 4
    for start in range(0, len(texts), across * LINES_PER_STATEMENT):
        part = texts[start : start + across * LINES_PER_STATEMENT]
        lines = (",".join(part[i : i + across]) for i in range(0, len(part), across))
        yield f"  data {name}({start + 1}:{start + len(part)}) / &\n" + ",&\n".join(lines) + " /"


def _comment(text: str) -> str:
    plain = "".join(c if c.isascii() and c.isprintable() and c != "\\" else " " for c in text)
    return "\n".join(f"! {line}" for line in textwrap.wrap(plain, 100)) or "!"


def _check_rows(model: TrainedModel) -> Floats:
    """Rows of inputs and answers: most near the data, some far from it, and some outside."""
    random, cells = np.random.default_rng(0), model.ensemble.density.cells
    near = cells[random.integers(len(cells), size=CHECK_ROWS)]
    moved = model.ensemble.encoding.inputs_at((near + 0.2 * random.normal(size=near.shape)).T)
    columns = {}
    for position, variable in enumerate(model.inputs):
        low, high = model.ranges[variable.name]
        x = columns[variable.name] = np.clip(moved[variable.name], low, high)
        x[::10] = random.uniform(low, high, len(x[::10]))
        x[position + 1 :: 250] = high + 0.01 * (high - low)
    assessment, outside = model.assess(columns, precise=True), model.outside(columns)
    answers = np.where(outside, 0, [model.unlink(assessment.centre), *model.bounds(assessment)])
    domain = np.where(outside, 2, model.is_sparse(assessment.nearby))
    return np.vstack([*columns.values(), answers, domain]).T


def sources(model: TrainedModel) -> dict[str, str]:
    """File name -> text, the module first."""
    ensemble, calibration = model.ensemble, model.calibration()
    encoding, network, density = ensemble.encoding, ensemble.network, ensemble.density
    name = "heatuq_" + (re.sub(r"[^a-z0-9]+", "_", model.name.lower()).strip("_")[:36] or "model")
    names = [variable.name for variable in model.inputs]
    # One member after another; in each, layer by layer, a column of weights for each input.
    weights = np.hstack([layer.mT.reshape(network.members, -1) for layer in network.layers])
    arrays: dict[str, Iterable[float] | Floats] = {
        "range_low": [model.ranges[key][0] for key in names],
        "range_high": [model.ranges[key][1] for key in names],
        "least_possible": [variable.lower for variable in model.inputs],
        "most_possible": [variable.upper for variable in model.inputs],
        "feature_centre": encoding.centre,
        "feature_scale": encoding.scale,
        "trend": encoding.trend or [0.0] * len(encoding.centre),
        "error_coefficients": calibration.coefficients,
        "error_quantiles": calibration.quantile(np.array([0.025, 0.975])),
        "cells": density.cells,
        "counts": density.counts,
        "weights": weights,
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(real=_real, data=_data, comment=_comment)
    context = {
        "name": name, "version": __version__, "model": model, "encoding": encoding,
        "network": network, "density": density, "calibration": calibration,
        "activation": ACTIVATIONS[network.activation].fortran,
        "features": [(names.index(key) + 1, log) for key, log in encoding.features],
        "arrays": {key: np.asarray(values) for key, values in arrays.items()},
        "vectors": _check_rows(model),
    }  # fmt: skip
    files = {f"{name}.f90": "module.f90.j2", f"test_{name}.f90": "check.f90.j2"}
    return {
        file: environment.get_template(source).render(context) for file, source in files.items()
    }
