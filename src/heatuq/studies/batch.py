"""What a batch folder holds: `batch.json`, `cases.csv`, and a folder for each case."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from heatuq.studies.results import FORMAT, EngineRecord, ModelRecord, Record, Results

BATCH_FILE, CASES_FILE, CASE_FOLDERS, ROW_FILE = "batch.json", "cases.csv", "cases", "row.json"
OK = "ok"
# Too long for a row of a table; the case's own results.json has them.
NOT_IN_ROWS = {"ladder", "histogram_edges", "histogram_shares", "allowed", "ranking", "formula"}


class BatchOutput(Record):
    unit: str
    side: Literal["below", "above"]  # where the limiting cases lie


class BatchRecord(Record):
    format: int = FORMAT
    title: str
    caveats: list[str]
    cases: int
    reused: int
    checked: int  # by SALib
    failed: int
    failures: dict[str, str]  # the first few
    only_bad_input: bool
    varied: dict[str, str]  # input -> unit
    ignored_columns: list[str]
    outputs: dict[str, BatchOutput]
    model: ModelRecord
    engine: EngineRecord | None
    versions: dict[str, str]
    study_file: str
    cases_file: str
    study: str


def case_folder(batch: Path, name: str) -> Path:
    """A name that a file system could misread gets a safe one, with a hash to keep it apart."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        slug = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40]
        name = f"{slug or 'case'}.{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    return batch / CASE_FOLDERS / name


def read_cases_file(path: Path, wanted: Callable[[str], object] = bool) -> pd.DataFrame:
    texts = dict.fromkeys(["case", "status", "caveats"], str)
    return pd.read_csv(
        path, usecols=lambda name: bool(wanted(name)), dtype=texts, low_memory=False,
        keep_default_na=False, na_values=[""],
    ).fillna({"caveats": ""})  # fmt: skip


def row_of(results: Results, varied: list[str]) -> dict[str, Any]:
    """A case's cells in `cases.csv`, named by their path in `results.json`."""
    row: dict[str, Any] = {f"inputs.{n}.nominal": results.inputs[n].nominal for n in varied}
    row |= {f"domain.{key}": getattr(results.domain, key) for key in ("nominal", "outside_share")}
    for name, output in results.outputs.items():
        row |= _flatten(name, output.model_dump())
    return row | {"caveats": " ".join(results.caveats)}


def _flatten(path: str, node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        for key, child in node.items():
            if key == "value":
                yield path, child
            elif key not in NOT_IN_ROWS or (isinstance(child, dict) and "low" in child):
                yield from _flatten(f"{path}.{key}", child)
    elif node is not None:
        yield path, node
