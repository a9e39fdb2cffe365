"""Commands that get a user started."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import heatuq
from heatuq.cli.app import Dakota, ModelName, Prior, app
from heatuq.errors import InputError


@app.command()
def init(
    model: ModelName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file.")] = Path("study.toml"),
    prior: Prior = None,
) -> None:
    """Write a commented study that runs as it is.

    \b
    Example:
      heatuq init chf-local --out study.toml
    """
    from heatuq.api.starters import write_starter

    write_starter(model, out, prior)
    print(f"Saved: {out}\nNext: heatuq run {out} --out results")


@app.command()
def data(
    action: Annotated[str, typer.Argument(metavar="[list|fetch]")] = "list",
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
) -> None:
    """List or download the public data: nrc-chf and lut-2006.

    They are kept in the folder that HEATUQ_DATA names, or else in ~/.cache/heatuq.

    \b
    Example:
      heatuq data fetch
    """
    from heatuq.surrogates import datasets

    if action not in ("list", "fetch"):
        raise InputError(f"data {action}: write `heatuq data list` or `heatuq data fetch`.")
    for name in (names or datasets.DATASETS) if action == "fetch" else ():
        heatuq.fetch(name)
    for name, dataset in datasets.DATASETS.items():
        state = "at hand" if datasets.is_at_hand(name) else "not fetched"
        print(f"{name}: {state}, {datasets.folder() / dataset.file}\n  {dataset.credit}")


@app.command()
def doctor(dakota: Dakota = None) -> None:
    """Say which Dakota was found, and prove that it runs.

    \b
    Example:
      heatuq doctor --dakota /opt/dakota/bin/dakota
    """
    from heatuq.api.starters import prove_dakota
    from heatuq.engine.dakota import Engine

    print(f"heatuq {heatuq.__version__}")
    print(f"Dakota: {Engine(dakota).executable or 'embedded (carolina)'}", flush=True)
    print(f"Dakota {prove_dakota(dakota)} ran a Sobol study and got its known answer.")
    print("torch:", "installed" if find_spec("torch") else "not installed; only `train` needs it")
    data()
