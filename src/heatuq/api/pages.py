"""Drawing a report again from what a folder holds."""

from pathlib import Path

from heatuq.errors import InputError
from heatuq.files import claim

REPORT_FILE = "report.html"
PAGE_ENTRIES = (REPORT_FILE, "figures", "tables")


def report(folder: str | Path, *, case: str | None = None) -> Path:
    """Draw the report of a study, batch, model or validation folder, or of one case of a batch."""
    from heatuq.reports import batch, study, validation
    from heatuq.studies.batch import BATCH_FILE, CASES_FILE, BatchRecord, case_folder
    from heatuq.studies.results import RESULTS_FILE, load_record, load_results
    from heatuq.studies.validation import SCARCITY_FILE, VALIDATION_FILE, Scarcity, Validation
    from heatuq.surrogates.storage import CARD

    path = Path(folder)
    if case is not None and not (path := case_folder(path, case)).joinpath(RESULTS_FILE).exists():
        raise InputError(f"{folder} has no results for the case '{case}'. See its {CASES_FILE}.")
    if (path / RESULTS_FILE).exists():
        kind, page = "study", study.study_page(load_results(path))
    elif (path / BATCH_FILE).exists():
        record = load_record(BatchRecord, path / BATCH_FILE)
        kind, page = "batch", batch.batch_page(record, path / CASES_FILE)
    elif (path / VALIDATION_FILE).exists():
        kind = "model" if (path / CARD).exists() else "validation"
        page = validation.validation_page(load_record(Validation, path / VALIDATION_FILE))
    elif (path / SCARCITY_FILE).exists():
        kind = "scarcity report"
        page = validation.scarcity_page(load_record(Scarcity, path / SCARCITY_FILE))
    else:
        raise InputError(f"{path} holds no heatuq results. Give the folder that was --out.")
    with claim(path, kind, PAGE_ENTRIES) as out, out.staging(REPORT_FILE, PAGE_ENTRIES) as stage:
        page.save(stage)
    return path / REPORT_FILE
