"""Describing and exporting models, and saving their predictions."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatuq.errors import InputError
from heatuq.files import claim, write_atomically
from heatuq.surrogates import catalogue, storage
from heatuq.surrogates.trained import TrainedModel

if TYPE_CHECKING:
    import pandas as pd

ADDED_COLUMNS = b"predicted,pi_low,pi_high,unit,domain"


def models(model: str | Path | None = None) -> Any:
    """One model's card, or a list of the bundled models' cards."""
    if model is None:
        return [models(name) for name in catalogue.BUNDLED]
    if str(model) not in catalogue.BASELINES and not catalogue.split_function(str(model)):
        return storage.read_card(catalogue.model_folder(str(model)))
    loaded = catalogue.load_model(model)
    return {
        "name": loaded.name,
        "caveat": loaded.caveat,
        "inputs": [variable.to_json() for variable in loaded.inputs],
        "output": loaded.output.to_json(),
        "ranges": dict(loaded.ranges),
    }


def export(model: str | Path, out: str | Path, *, format: str = "fortran") -> list[Path]:
    """Write a Fortran module for the model, and a program that checks it."""
    from heatuq.surrogates import fortran

    if format.lower() != "fortran":
        raise InputError(f"--format {format}: the only format is fortran.")
    if str(model) in catalogue.BASELINES or catalogue.split_function(str(model)):
        raise InputError(f"{model} is not a trained model, and only those can be exported.")
    fortran.refuse_prior(models(model))
    loaded = catalogue.load_model(model)
    assert isinstance(loaded, TrainedModel)
    sources = fortran.sources(loaded)
    with claim(Path(out), "export", sources) as folder, folder.staging("") as stage:
        for name, text in sources.items():
            (stage / name).write_text(text, encoding="ascii", errors="replace")
    return [Path(out) / name for name in sources]


def check_replaceable(out: Path, table: Path) -> None:
    """Predictions replace no file but earlier predictions, known by their header."""
    if out.exists():
        with out.open("rb") as file:
            is_ours = file.readline().rstrip().endswith(ADDED_COLUMNS)
        if not is_ours or (table.exists() and out.samefile(table)):
            raise InputError(f"{out} exists, and is not an earlier prediction. Choose another.")


def save_predictions(frame: "pd.DataFrame", out: Path) -> None:
    from heatuq.tables import to_csv

    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, to_csv(frame))
