"""TOML files checked by pydantic, with mistakes told in plain words."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from heatuq.errors import InputError, suggestion
from heatuq.files import read_text

MAX_BYTES = 2**20
Schema = TypeVar("Schema", bound=BaseModel)


class Section(BaseModel):
    """A TOML table that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {cls.hint(key)}")
        return table

    @classmethod
    def hint(cls, key: str) -> str:
        for name, field in cls.model_fields.items():
            for kind in (field.annotation, *get_args(field.annotation)):
                if key in getattr(kind, "model_fields", ()):
                    return f"It belongs under [{name}]."
        return suggestion(key, cls.model_fields)


def read_settings(path: Path) -> str:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: over 1 MB, which no study or recipe needs. Check the path.")
    return read_text(path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: {error}. In TOML, text and values with units go in straight quotes "
            '("8 mm"), and numbers take a decimal point.'
        ) from None


def check(schema: type[Schema], table: Mapping[str, Any], source: str, place: str = "") -> Schema:
    try:
        return schema.model_validate(dict(table))
    except ValidationError as failure:
        # Of a union's complaints, the deepest is about the form that the user meant.
        errors = failure.errors()
        rivals = [e for e in errors if e["loc"][:2] == errors[0]["loc"][:2]]
        error = max(rivals, key=lambda e: (e["type"] == "value_error", len(e["loc"])))
        path, node = [place] if place else [], table
        for part in error["loc"]:
            with_key = isinstance(node, dict) and part in node
            if with_key or (isinstance(node, list) and isinstance(part, int)):
                path.append(str(part + 1 if isinstance(part, int) else part))
                node = node[part]  # type: ignore[index]
        if error["type"] == "missing":
            problem = f"'{error['loc'][-1]}' is missing. Add it."
        elif error["type"] == "value_error":
            problem = error["msg"].removeprefix("Value error, ")
        else:
            problem = f"{error['msg'].replace('Input should', 'it must')}, not {error['input']!r}."
        raise InputError(": ".join(filter(None, [source, ".".join(path), problem]))) from None
