"""Shapley effects for a study with correlated inputs, on a sample doubled until they settle."""

from typing import Any

import numpy as np

from heatuq.analyses import shapley
from heatuq.analyses.cases import Prepared
from heatuq.analyses.sobol import is_constant
from heatuq.analyses.sobol_ladder import ranges
from heatuq.arrays import Columns, Floats
from heatuq.studies.distributions import from_scores
from heatuq.studies.results import Estimate, Range, ShapleyRun
from heatuq.surrogates.trained import TrainedModel

BLOCK_SAMPLES = 2**13
MEMBER_POINTS = 1024


def shapley_effects(prepared: Prepared) -> dict[str, dict[str, Any]]:
    """For each output that varies, its fields `shapley` and `shapley_run`."""
    study, settings = prepared.study, prepared.study.file.shapley
    correlation, laws = study.correlation, study.laws
    assert correlation is not None
    random = np.random.default_rng(prepared.seed("shapley"))

    def inputs(scores: Floats) -> Columns:
        return from_scores(laws, None, scores.reshape(len(laws), -1))

    pilot = np.linalg.cholesky(correlation) @ random.normal(size=(len(laws), shapley.PILOT_POINTS))
    outputs = {
        name: y for name, y in prepared.evaluate(inputs(pilot)).items() if not is_constant(y)
    }
    if not outputs:
        return {}
    exact = shapley.exact_effects(correlation)
    controls = dict(
        zip(outputs, shapley.fit_quadratics(pilot, np.array([*outputs.values()])), strict=True)
    )
    parts: dict[str, list[Floats]] = {name: [] for name in outputs}
    samples = 0
    for power in range(settings.min_power, settings.max_power + 1):
        while samples < 2**power:
            count = min(BLOCK_SAMPLES, 2**power - samples)
            chains = shapley.draw_chains(correlation, count, random)
            values = prepared.evaluate(inputs(chains.scores))
            for name, g in controls.items():
                y = values[name].reshape(-1, count)
                parts[name].append(shapley.corrected_credits(chains, y, g, exact(g)))
            samples += count
        effects = {name: shapley.shares(np.hstack(blocks)) for name, blocks in parts.items()}
        if all(found.half_width.max() < settings.tolerance for found in effects.values()):
            break
    members = _member_ranges(prepared, pilot[:, :MEMBER_POINTS], list(outputs))
    return {
        name: {
            "shapley": dict(zip(laws, map(Estimate.around, *found), strict=True)),
            "shapley_run": ShapleyRun(
                samples=samples,
                converged=bool(found.half_width.max() < settings.tolerance),
                tolerance=settings.tolerance,
                members=members.get(name),
            ),
        }
        for name, found in effects.items()
    }


def _member_ranges(
    prepared: Prepared, scores: Floats, names: list[str]
) -> dict[str, dict[str, Range]]:
    """From a quadratic fitted to each member."""
    study = prepared.study
    if not isinstance(study.model, TrainedModel) or study.correlation is None:
        return {}
    exact = shapley.exact_effects(study.correlation)
    effects: dict[str, list[Floats]] = {name: [] for name in names}
    for outputs in prepared.by_member(from_scores(study.laws, None, scores)):
        for name in names:
            effects[name] += map(exact, shapley.fit_quadratics(scores, outputs[name]))
    return {
        name: ranges(study.laws, np.array(found) / np.sum(found, axis=1, keepdims=True))
        for name, found in effects.items()
    }
