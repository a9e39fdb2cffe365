"""The Sobol study: Dakota's design at N = 2^k, doubled until the indices settle."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np

from heatuq.analyses.cases import Prepared
from heatuq.analyses.sampler import Decomposition, Sampler
from heatuq.analyses.sobol import Indices, MemberIndices, is_constant, sobol_indices
from heatuq.arrays import Floats
from heatuq.errors import InputError
from heatuq.progress import Progress
from heatuq.studies.results import (
    Estimate,
    MainAndTotal,
    MemberRanges,
    PlainIndices,
    Range,
    Sobol,
    SobolRung,
)
from heatuq.surrogates.trained import TrainedModel

# Dakota holds every evaluation in memory, at about 100 bytes a value.
MAX_VALUES = 2**26
MAX_OUTPUT_VALUES = 2**25
MEMBER_POINTS = 4096


@dataclass
class Climb:
    """One case's progress up the ladder."""

    rungs: dict[str, list[SobolRung]] = field(default_factory=dict)
    indices: dict[str, Indices] = field(default_factory=dict)
    last: Decomposition | None = None

    def settled(self, name: str, tolerance: float) -> bool:
        rung = self.rungs[name][-1]
        return rung.change is not None and max(rung.change, rung.half_width) < tolerance


def labelled(names: Iterable[str], values: Floats) -> PlainIndices:
    main, total = (
        {n: v for n, v in zip(names, row, strict=True) if math.isfinite(v)} for row in values
    )
    return PlainIndices(main=main, total=total)


def estimated(names: Iterable[str], indices: Indices) -> MainAndTotal:
    main, total = (
        dict(zip(names, map(Estimate.around, values, widths), strict=True))
        for values, widths in zip(indices.value, indices.half_width, strict=True)
    )
    return MainAndTotal(main=main, total=total)


def top_power(prepared: Prepared) -> int:
    study, settings = prepared.study, prepared.study.file.sobol
    inputs, outputs = len(study.laws), len(study.outputs)
    rows = min(MAX_VALUES / (inputs + outputs), MAX_OUTPUT_VALUES / outputs) / (inputs + 2)
    if settings.min_power > (most := int(math.log2(rows))):
        raise InputError(
            f"{study.source.path}: sobol.min_power: with {inputs} inputs and {outputs} outputs, "
            f"the limit is {most}. Lower it."
        )
    return min(settings.max_power, most)


def climb(
    sampler: Sampler, cases: Sequence[Prepared], pool: Executor, progress: Progress
) -> dict[Prepared, Climb]:
    settings, top = cases[0].study.file.sobol, top_power(cases[0])
    climbs, active = {prepared: Climb() for prepared in cases}, list(cases)
    powers = range(settings.min_power, top + 1)
    # No ladder ends on its first rung, so the second need not wait for it.
    early = {power: pool.submit(sampler.decompose, cases, power) for power in powers[:2]}
    for power in powers:
        progress(f"Sobol indices, N = {2**power}", power - powers[0], len(powers))
        runs = early.pop(power).result() if power in early else sampler.decompose(active, power)
        for prepared, run in zip(active, runs, strict=True):
            _add_rung(climbs[prepared], prepared, run)
        if power > powers[0]:
            active = [p for p in active if not _finished(climbs[p], p, power)]
        if not active:
            break
    return climbs


def _finished(state: Climb, prepared: Prepared, power: int) -> bool:
    tolerance = prepared.study.file.sobol.tolerance
    # An output that has not varied yet may just be a rare event, so it gets a longer look.
    unvaried = len(state.indices) < len(prepared.study.outputs) and power < 11
    return not unvaried and all(state.settled(name, tolerance) for name in state.indices)


def _add_rung(state: Climb, prepared: Prepared, run: Decomposition) -> None:
    laws, before = prepared.study.laws, state.indices
    state.last, state.indices = run, {}
    for name, y in run.outputs.items():
        if is_constant(y[:2]):
            continue
        state.indices[name] = found = sobol_indices(list(laws.values()), run.design, y)
        change = float(np.abs(found.value - before[name].value).max()) if name in before else None
        rung = SobolRung(
            **dict(estimated(laws, found)),
            samples=y.shape[1],
            dakota=labelled(laws, run.dakota[name]),
            change=change,
            half_width=float(found.half_width.max()),
        )
        state.rungs.setdefault(name, []).append(rung)


def conclude(state: Climb, prepared: Prepared) -> dict[str, Sobol]:
    """The outputs that vary."""
    tolerance, members = prepared.study.file.sobol.tolerance, _member_ranges(state, prepared)
    return {
        name: Sobol(
            **{key: getattr(rungs[-1], key) for key in ("main", "total", "samples", "dakota")},
            converged=state.settled(name, tolerance),
            tolerance=tolerance,
            ladder=rungs,
            members=members.get(name),
        )
        for name, rungs in state.rungs.items()
        if name in state.indices
    }


def ranges(names: Iterable[str], values: Floats) -> dict[str, Range]:
    """The central 95% of each column of (members, inputs)."""
    low, high = np.nanquantile(values, [0.025, 0.975], axis=0)
    return {name: Range(low=a, high=b) for name, a, b in zip(names, low, high, strict=True)}


def _member_ranges(state: Climb, prepared: Prepared) -> dict[str, MemberRanges]:
    """On the first rows of the last rung's design: a range of 0.1 needs no fourth decimal."""
    model, laws = prepared.study.model, prepared.study.laws
    if not isinstance(model, TrainedModel) or not state.indices or not state.last:
        return {}
    samples = state.last.design.first.shape[1]
    design = state.last.design.rows(slice(max(128, min(samples // 4, MEMBER_POINTS // len(laws)))))
    estimators = {
        name: MemberIndices(list(laws.values()), samples, design, found.terms)
        for name, found in state.indices.items()
    }
    blocks = [
        {name: estimate(outputs[name]) for name, estimate in estimators.items()}
        for outputs in prepared.by_member(dict(zip(laws, design.points(), strict=True)))
    ]
    results = {}
    for name, found in state.indices.items():
        values, order = (
            np.concatenate([block[name] for block in blocks]),
            np.argsort(-found.value[1]),
        )
        totals = values[:, 1, order]
        results[name] = MemberRanges(
            main=ranges(laws, values[:, 0]),
            total=ranges(laws, values[:, 1]),
            ranking=[list(laws)[index] for index in order],
            # Indices that differ by under a thousandth are a tie, not a change of rank.
            ranking_holds=float((np.diff(totals, axis=1) <= 1e-3).all(1).mean()),
            leader_holds=float((totals.argmax(1) == 0).mean()),
        )
    return results
