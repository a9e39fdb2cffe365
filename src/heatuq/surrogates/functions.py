"""A user's Python function as a model or a prior: `file.py:function`."""

import hashlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, final

import numpy as np

from heatuq.arrays import Columns, Floats, row_count
from heatuq.errors import HeatuqError, InputError, suggestion
from heatuq.surrogates.model import Model
from heatuq.variables import Variable


def _explain(error: BaseException, path: Path) -> str:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else str(path)
    return f"{place}: {type(error).__name__}: {error}"


def file_checksum(path: Path, function: str) -> str:
    try:
        return hashlib.sha256(path.read_bytes() + f":{function}".encode()).hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def _modules_in(folder: Path) -> dict[str, ModuleType]:
    """The imported modules and packages that lie directly in the folder."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__"))
        and file.startswith(
            tuple(f"{folder / name.partition('.')[0]}{end}" for end in (".py", os.sep))
        )
        and not name.startswith("heatuq")
    }


def _import_afresh(path: Path, name: str) -> tuple[Callable[..., Any], list[Path]]:
    """The function, and the files beside it that it imports. An edit to any of them counts."""
    earlier = {key: sys.modules.pop(key) for key in _modules_in(path.parent)}
    try:
        function = _import(path, name)
        return function, sorted(Path(str(m.__file__)) for m in _modules_in(path.parent).values())
    finally:
        sys.modules.update(earlier)


def _import(path: Path, name: str) -> Callable[..., Any]:
    checksum = file_checksum(path, name)
    spec = importlib.util.spec_from_file_location(f"heatuq_user_{checksum[:16]}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Compiled afresh: cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{_explain(error, path)}. The file must import cleanly.") from None
    if not callable(function := getattr(module, name, None)):
        defined = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(f"{path} has no function '{name}'. {suggestion(name, defined)}")
    return function  # type: ignore[no-any-return]


@final
class FunctionModel(Model):
    """Takes one array per input, by name. Returns an array (the output `y`) or a dict of them."""

    def __init__(self, path: Path, function: str) -> None:
        self.path = path
        self.name = f"{path.name}:{function}"
        self.function, helpers = _import_afresh(path, function)
        self.files = [path, *helpers]
        parts = "".join(file_checksum(file, function) for file in self.files)
        self.checksum = hashlib.sha256(parts.encode()).hexdigest()
        self.parameters = inspect.signature(self.function).parameters.values()
        self.output = Variable("y")
        self.inputs = tuple(Variable(p.name) for p in self._named if p.default is p.empty)

    @property
    def _named(self) -> list[inspect.Parameter]:
        return [p for p in self.parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]

    @property
    def alternatives(self) -> tuple[Variable, ...]:
        return tuple(Variable(p.name) for p in self._named if Variable(p.name) not in self.inputs)

    def accepting(self, names: Collection[str]) -> "FunctionModel":
        from copy import copy

        takes_any = any(p.kind is p.VAR_KEYWORD for p in self.parameters)
        taken = [p.name for p in self._named if p.default is p.empty or p.name in names]
        model = copy(self)
        model.inputs = tuple(map(Variable, dict.fromkeys([*taken, *(names if takes_any else ())])))
        return model

    def evaluate(self, columns: Columns, *, precise: bool = False) -> dict[str, Floats]:
        # Copies, since a function may change its arguments in place.
        arguments = {v.name: np.array(columns[v.name], dtype=float) for v in self.inputs}
        try:
            with np.errstate(all="ignore"):
                result = self.function(**arguments)
        except (Exception, SystemExit) as error:
            raise HeatuqError(f"the model failed. {_explain(error, self.path)}") from None
        outputs = result if isinstance(result, Mapping) else {"y": result}
        return {str(k): self._checked(k, v, columns) for k, v in outputs.items()}

    def _checked(self, name: object, result: Any, columns: Columns) -> Floats:
        rows = row_count(columns)
        try:
            values = np.asarray(np.ma.filled(result, np.nan) if np.ma.isMA(result) else result)
        except ValueError:
            values = np.empty(0)
        if values.dtype.kind not in "biuf" or values.shape not in ((rows,), (rows, 1), ()):
            raise InputError(
                f"{self.name} must return one real number per row for '{name}': an array of "
                f"length {rows} here, not {values.dtype} of shape {values.shape}."
            )
        return np.broadcast_to(values.astype(float).ravel(), rows).copy()

    def as_prior(self, columns: Columns) -> Floats:
        return next(iter(self.accepting(columns.keys()).evaluate(columns).values()))
