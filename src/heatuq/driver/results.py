"""Dakota's results files."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from heatuq.arrays import Floats, Mask
from heatuq.driver.parameters import Request
from heatuq.files import write_atomically

VALUE, GRADIENT, HESSIAN = 1, 2, 4


class Answer(NamedTuple):
    request: Request
    # For VALUE, GRADIENT and HESSIAN: response -> array with one row for each evaluation.
    parts: dict[int, dict[str, Floats]]
    failed: Mask

    def asked(self) -> Iterator[tuple[int, str, Floats]]:
        """What the active set asks for, in the order that Dakota reads it."""
        for kind in (VALUE, GRADIENT, HESSIAN) if not self.failed.all() else ():
            for name, active in zip(self.request.responses, self.request.active_set, strict=True):
                if active & kind:
                    yield kind, name, self.parts[kind][name].reshape(len(self.failed), -1)


def _standard(answer: Answer) -> list[str]:
    form, columns = "", [np.empty((len(answer.failed), 0))]
    for kind, name, values in answer.asked():
        numbers = " ".join(["%.17g"] * values.shape[1])
        label = name.replace("%", "%%")
        form += {VALUE: f"{numbers} {label}\n", GRADIENT: f"[ {numbers} ]\n"}.get(
            kind, f"[[ {numbers} ]]\n"
        )
        columns.append(values)
    rows = zip(np.hstack(columns).tolist(), answer.failed.tolist(), strict=True)
    return ["FAIL\n" if failed else form % tuple(row) for row, failed in rows]


def _json(answer: Answer) -> list[dict[str, Any]]:
    keys = {VALUE: "functions", GRADIENT: "gradients", HESSIAN: "hessians"}
    records: list[dict[str, Any]] = [{} for _ in answer.failed]
    for kind, name, _ in answer.asked():
        for record, value in zip(records, answer.parts[kind][name].tolist(), strict=True):
            record.setdefault(keys[kind], {})[name] = value
    return [{"fail": "true"} if bad else r for r, bad in zip(records, answer.failed, strict=True)]


def write_results(path: Path, answers: Iterable[Answer], *, as_json: bool = False) -> None:
    if as_json:
        records = [record for answer in answers for record in _json(answer)]
        write_atomically(path, json.dumps(records if len(records) > 1 else records[0]))
    else:
        write_atomically(path, "#\n".join("#\n".join(_standard(answer)) for answer in answers))
