"""Finding Sandia's `dakota.interfacing`, which comes with Dakota and not from pip."""

import importlib.machinery
import importlib.util
import shutil
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from heatuq.errors import HeatuqError

# Under an installation's prefix: Sandia's own layout, then conda-forge's.
PLACES = ("share/dakota/Python", "lib/python3*/site-packages")


def import_interfacing(dakota: str | None = None) -> ModuleType:
    """Import it from the Python path, or from the installation of `dakota` or the one on PATH.

    carolina installs an unrelated `dakota.py`, which a plain import may find first.
    """
    folders = [Path(entry) for entry in sys.path]
    for executable in filter(None, [dakota, shutil.which("dakota")]):
        prefix = Path(executable).resolve().parent.parent
        folders += [folder for place in PLACES for folder in prefix.glob(place)]
    for package in (folder / "dakota" for folder in folders):
        if (package / "interfacing").is_dir():
            spec = importlib.machinery.ModuleSpec("dakota", None, is_package=True)
            spec.submodule_search_locations = [str(package)]
            sys.modules["dakota"] = importlib.util.module_from_spec(spec)
            return import_module("dakota.interfacing")
    raise HeatuqError(
        "dakota.interfacing was not found. Put Dakota on PATH, or its share/dakota/Python folder "
        "on PYTHONPATH. The embedded Dakota has none: write the deck without --interfacing."
    )
