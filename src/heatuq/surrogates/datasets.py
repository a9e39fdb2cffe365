"""Public data that heatuq may not redistribute: where it is kept, and how to get it."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from heatuq.errors import HeatuqError, InputError, suggestion

HOST = "https://raw.githubusercontent.com/"


class Dataset(NamedTuple):
    file: str
    url: str
    sha256: str
    credit: str


DATASETS = {
    "nrc-chf": Dataset(
        "chf_public.csv",
        HOST + "zhouzhouwen/cutting-edge-artificial-intelligence-methods-for-prediction-of-"
        "critical-heat-flux/669082b702c7b4043d35376e59e90cb5358ce42e/"
        "phase1-chf-exercises-main%20(5input)/data/chf_public.csv",
        "5908f96cb5e052e8200f14d1f66a97e6067196859c9ec9883cc675559afe639c",
        "US NRC CHF database (Groeneveld 2019, NUREG/KM-0011), OECD/NEA benchmark layout",
    ),
    "lut-2006": Dataset(
        "2006LUTdata.txt",
        HOST + "greenwoodms06/2006_Groeneveld_CriticalHeatFlux_LUT/"
        "d0f0eaa92bea1f1bad061879b1735361d272c6b8/2006LUTdata.txt",
        "bd113fe78e43697200b7af69151dde4ce159e9b2b8be1f615f7e54778aa0e92c",
        "2006 CHF look-up table (Groeneveld et al. 2007)",
    ),
}


def folder() -> Path:
    return Path(os.environ.get("HEATUQ_DATA") or "~/.cache/heatuq").expanduser()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _checksum_at(path: Path, modified: int) -> str:
    """`modified` serves only to tell the cache that the file has changed."""
    return checksum(path)


def is_at_hand(name: str) -> bool:
    path = folder() / DATASETS[name].file
    return path.is_file() and _checksum_at(path, path.stat().st_mtime_ns) == DATASETS[name].sha256


def locate(name: str) -> Path:
    path = folder() / DATASETS[name].file
    if not is_at_hand(name):
        problem = (
            "is not the published file. Move it away, then run"
            if path.exists()
            else "is missing. Run"
        )
        raise InputError(f"{path} {problem} `heatuq data fetch {name}`.")
    return path


def fetch(name: str) -> Path:
    """Download a dataset unless it is at hand, and verify its checksum."""
    import pooch

    if name not in DATASETS:
        raise InputError(f"no dataset '{name}'. {suggestion(name, DATASETS)}")
    dataset = DATASETS[name]
    if not (folder() / dataset.file).exists():
        pooch.get_logger().setLevel("WARNING")
        try:
            pooch.retrieve(dataset.url, dataset.sha256, dataset.file, folder())
        except (OSError, ValueError) as error:
            cause = (
                "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
            )
            raise HeatuqError(
                f"could not download {name} ({cause}). On a machine that is online, save\n"
                f"  {dataset.url}\nand put it here as\n  {folder() / dataset.file}"
            ) from None
    return locate(name)
