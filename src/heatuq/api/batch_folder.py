"""A batch's folder. Only the process that holds its lock writes there, never a worker."""

import csv
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from heatuq.analyses.case_group import Delivery, Finished
from heatuq.files import MARKER, OutputFolder, write_atomically
from heatuq.studies.batch import ROW_FILE, case_folder
from heatuq.studies.results import RESULTS_FILE
from heatuq.tables import as_text

DECKS = "dakota"


def read_row(batch: Path, name: str) -> dict[str, Any]:
    """Empty unless the case is there, whole."""
    folder = case_folder(batch, name)
    try:
        row: dict[str, Any] = json.loads((folder / ROW_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    return row if not row.get("fingerprint") or (folder / RESULTS_FILE).exists() else {}


def store_case(batch: Path, case: Finished) -> None:
    """The row leaves first and arrives last, so a kill leaves the case whole or to be run."""
    folder = case_folder(batch, case.name)
    folder.mkdir(parents=True, exist_ok=True)
    for name in (ROW_FILE, RESULTS_FILE):
        (folder / name).unlink(missing_ok=True)
    if (folder / MARKER).exists():
        report = OutputFolder(folder, "study")
        report.discard(sorted(report.owned, reverse=True))
    if case.results:
        write_atomically(folder / RESULTS_FILE, case.results)
    write_atomically(folder / ROW_FILE, case.row)


def store(batch: Path, delivery: Delivery) -> None:
    names = sorted(case.name for case in delivery.cases)
    rows = "".join(sorted(case.row for case in delivery.cases))
    digest = hashlib.sha256(rows.encode()).hexdigest()[:8]
    decks = batch / DECKS / f"{case_folder(batch, names[0]).name}-{digest}"
    for name, content in delivery.decks.items():
        (decks / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(decks / name, content)
    for case in delivery.cases:
        store_case(batch, case)


def write_table(
    path: Path, batch: Path, names: Iterable[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Write `cases.csv` a row at a time, yielding each case's row as it goes."""
    headings = {"case": None, "status": None}
    for name in names:
        headings |= dict.fromkeys(read_row(batch, name)["cells"])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, headings))
        for name in names:
            row = read_row(batch, name)
            cells = {"case": name, "status": row["status"], **row["cells"]}
            writer.writerow(as_text(cells.get(heading)) for heading in headings)
            yield name, row
