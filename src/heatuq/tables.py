"""The one reader of users' tables: CSV, TSV, xlsx and Dakota's tabular files."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from heatuq import units
from heatuq.arrays import Floats
from heatuq.errors import InputError, suggestion
from heatuq.files import read_text
from heatuq.variables import Variable, name_key

MAX_BYTES = 2**30
MAX_ROWS = 5_000_000
HEADER_SEARCH_ROWS = 100
# Columns of names, in which "A" or "m" is no unit.
LABELS = {"case", "group", "source"}
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
SEPARATORS = (",", ";", "\t", "|", " ")
_HEADING = re.compile(r"(.+?)\s*(?:\[(.*)\]|\((.*)\))", re.DOTALL)
_SUMMARY = re.compile(r"\s*(totals?|sum|mean|average):?\s*", re.IGNORECASE)
_DIGIT_GAPS = re.compile(r"(?<=\d)[ '\u2019\u00a0\u202f](?=\d{3}(?!\d))")


@dataclass(frozen=True)
class Table:
    """Cells as the user wrote them, indexed by their row in the file."""

    source: str
    headings: tuple[str, ...]  # with the unit in brackets where a units row gave one
    cells: pd.DataFrame
    separator: str
    mapping: Mapping[str, str]  # our name -> the user's heading

    def __len__(self) -> int:
        return len(self.cells)

    def find(self, variable: Variable) -> int | None:
        """The position of the variable's column."""
        mapped = self.mapping.get(variable.name)
        for name in (mapped,) if mapped else (variable.name, *variable.aliases):
            found = [i for i, text in enumerate(self.headings) if name_key(name) in _keys(text)]
            exact = [i for i in found if split_heading(self.headings[i])[0] == name]
            if len(found := exact or found) > 1:
                twins = " and ".join(f"'{self.headings[i]}'" for i in found)
                raise InputError(f"{self.source}: {twins} could both be {name}. Rename one.")
            if found:
                return found[0]
        return None

    def position(self, variable: Variable) -> int:
        if (position := self.find(variable)) is None:
            name = self.mapping.get(variable.name, variable.name)
            raise InputError(
                f"{self.source}: no column '{name}'. {suggestion(name, self.headings)} Rename the "
                f'column, or map it (--column {variable.name}="HEADING"; [columns] in a recipe).'
            )
        return position

    def unit(self, variable: Variable) -> str:
        return split_heading(self.headings[self.position(variable)])[1]

    def labels(self, variable: Variable) -> Any:
        """A column of names, none of them empty."""
        position = self.position(variable)
        labels = self.cells[position].astype(str).str.strip()
        if (labels == "").any():
            raise self.fault(position, int(np.argmax(labels == "")), "the cell is empty. Fill it.")
        return labels.to_numpy(object)

    def numbers(self, variable: Variable) -> Floats:
        """A column in the variable's unit."""
        position, unit = self.position(variable), self.unit(variable)
        cells = self.cells[position].to_numpy(object)
        try:
            values = cells.astype(float)
            tidy = self.separator != ";" and bool(np.isfinite(values).all())
        except ValueError:
            tidy = False
        if tidy:
            try:
                return np.asarray(units.conversion(unit, variable.unit)(values))
            except InputError as error:
                raise InputError(
                    f"{self.source}, column '{self.headings[position]}': {error} "
                    f"A heading with its unit looks like '{variable.label}'."
                ) from None
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        values = np.empty(len(distinct))
        for code, cell in enumerate(distinct):
            try:
                values[code] = units.value_of(self.quantity(str(cell), unit), variable)
            except InputError as error:
                raise self.fault(position, int(np.argmax(codes == code)), str(error)) from None
        return values[codes]

    def quantity(self, cell: str, unit: str) -> str:
        """A cell as a study would write it: a decimal point, and `unit` unless it has its own."""
        text = _DIGIT_GAPS.sub("", cell.strip().removeprefix("'").replace("\u2212", "-"))
        if not text:
            raise InputError("the cell is empty. Fill it, or remove the row.")
        if not (match := re.fullmatch(r"([-+]?[\d.,]+(?:[eEdD][-+]?\d+)?)\s*(.*)", text)):
            return text
        number = self._with_decimal_point(match[1]).lower().replace("d", "e")
        if not re.fullmatch(units.NUMBER, number):
            raise InputError(f"'{cell}' is not a number. Correct it.")
        return f"{number} {match[2] or unit}".strip()

    def fault(self, position: int, row: int, problem: str) -> InputError:
        place = f"row {self.cells.index[row]}, column '{self.headings[position]}'"
        return InputError(f"{self.source}, {place}: {problem}")

    def _with_decimal_point(self, number: str) -> str:
        if "." in number and "," in number:
            grouping = "," if number.rfind(".") > number.rfind(",") else "."
            grouped = re.fullmatch(_grouped(grouping) + r"[.,]\d*", number)
            return number.replace(grouping, "").replace(",", ".") if grouped else number
        mark = "," if "," in number else "."
        if not re.fullmatch(_grouped(mark), number):
            return number.replace(",", ".")
        other, seen = "." if mark == "," else ",", self._decimal_marks
        if number.count(mark) > 1 or (seen == {other} and (mark, self.separator) == (",", ",")):
            return number.replace(mark, "")
        if seen == {mark} or (mark == "." and other not in seen and self.separator != ";"):
            return number.replace(",", ".")
        raise InputError(
            f"'{number}' could be {number.replace(',', '.')} or {number.replace(mark, '')}. "
            "Save the table with decimal points and without thousands separators."
        )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that some cell proves to be decimal ones, as in 0,5 or 12.25."""
        sample = {str(cell).strip() for cell in self.cells.head(5000).to_numpy(object).flat}
        return {
            match[1]
            for cell in sample
            if (match := re.fullmatch(r"[-+]?(?:\d+(?:[., ]\d{3})*)?([.,])\d+(?:[eE].+)?", cell))
            and not re.fullmatch(_grouped(match[1]), cell)
        }


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+"


def split_heading(heading: str) -> tuple[str, str]:
    """'Pressure [MPa]' as ('Pressure', 'MPa')."""
    if not (match := _HEADING.fullmatch(heading.strip())):
        return heading.strip(), ""
    unit = (match[2] or match[3] or "").strip()
    return match[1], "" if unit.lower() in units.NO_UNIT else unit


def _keys(heading: str) -> set[str]:
    return {name_key(heading), name_key(split_heading(heading)[0])}


def read_table(
    source: "str | Path | pd.DataFrame",
    wanted: Iterable[Variable],
    mapping: Mapping[str, str] | None = None,
) -> Table:
    """Read a table. Its header is the row that names most of the wanted variables."""
    mapping, wanted = mapping or {}, list(wanted)
    for name in mapping.keys() - (known := [variable.name for variable in wanted]):
        raise InputError(f"cannot map a column to '{name}'. {suggestion(name, known)}")
    if isinstance(source, pd.DataFrame):
        cells = source.set_axis(range(source.shape[1]), axis=1).astype(object).fillna("")
        return Table("the table", tuple(map(str, source.columns)), cells, ",", mapping)
    path = Path(source)
    keys = {name_key(name) for v in wanted for name in (v.name, *v.aliases)}
    keys |= {name_key(heading) for heading in mapping.values()}
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: the limit is {MAX_BYTES // 2**20} MB. Split the table.")
    if path.suffix.lower() in SPREADSHEETS:
        rows, separator = _spreadsheet_rows(path, keys), ","
    else:
        rows, separator = _text_rows(path, keys)
    return _table_from_rows(str(path), rows, keys, separator, mapping)


def _best_header(rows: Sequence[Sequence[str]], keys: set[str]) -> tuple[tuple[int, int], int]:
    """The best row's score (names matched, then cells filled) and its position."""
    scores = [
        (sum(bool(keys & _keys(cell)) for cell in row), sum(bool(cell.strip()) for cell in row))
        for row in rows
    ]
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def _text_rows(path: Path, keys: set[str]) -> tuple[pd.DataFrame, str]:
    text = read_text(path)
    head = text[: 2**20].split("\n")[:HEADER_SEARCH_ROWS]
    try:
        splits = {
            mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in head]
            for mark in SEPARATORS
        }
        scores = {mark: _best_header(rows, keys) for mark, rows in splits.items()}
        # A title may name every column in words, so spaces separate only when nothing else does.
        marks = [m for m in SEPARATORS[:-1] if scores[m][0][0] and scores[m][0][1] > 1]
        separator = max(
            marks or SEPARATORS, key=lambda m: (scores[m][0][0], m != " ", scores[m][0])
        )
        start = scores[separator][1]
        width = max(len(row) for row in splits[separator][start:]) + 1
        rows = pd.read_csv(
            io.BytesIO(text.split("\n", start)[-1].encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, ValueError) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(
            f"{path}: not a readable table ({cause}). Check its quotes and separators."
        ) from None
    return rows.set_axis(rows.index + start + 1), separator


def _spreadsheet_rows(path: Path, keys: set[str]) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        # A trailing exponent marks a stored number, so that 1.234 is never taken for 1234.
        if isinstance(cell, float):
            ambiguous = re.fullmatch(_grouped("."), str(cell))
            return f"{cell}0" if ambiguous else str(cell).removesuffix(".0")
        return str(cell)

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(False)
                for n in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: not a readable spreadsheet ({error}). Save it again.") from None
    matches = {
        name: _best_header([list(map(text, r)) for r in rows[:HEADER_SEARCH_ROWS]], keys)[0][0]
        for name, rows in sheets.items()
    }
    best = [name for name, count in matches.items() if count == max(matches.values())]
    if len(best) > 1 and matches[best[0]]:
        raise InputError(
            f"{path}: the sheets {', '.join(best)} all have these columns. Save one by itself."
        )
    rows = [list(map(text, row)) for row in sheets[best[0]]]
    return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)


def _table_from_rows(
    source: str, rows: pd.DataFrame, keys: set[str], separator: str, mapping: Mapping[str, str]
) -> Table:
    if len(rows) > MAX_ROWS:
        raise InputError(f"{source}: the limit is {MAX_ROWS:,} rows. Split the table.")
    blank = np.ones(len(rows), bool)
    for column in rows.columns:
        blank[blank] = [not cell.strip() for cell in rows[column].to_numpy(object)[blank]]
    rows = rows[~blank]
    header = _best_header(rows.head(HEADER_SEARCH_ROWS).to_numpy().tolist(), keys)[1]
    if len(rows) <= header + 1:
        raise InputError(f"{source}: no rows under a header. Give one row of names, then the data.")
    headings = [cell.strip().lstrip("%#").strip() for cell in rows.iloc[header]]
    width = (
        max(position for position, heading in enumerate(headings) if heading or not position) + 1
    )
    body = rows.iloc[header + 1 :]
    below = [re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", cell.strip()) for cell in body.iloc[0]]
    measures = [c for c, h in zip(below, headings, strict=True) if (keys - LABELS) & _keys(h)]
    if _is_units_row(measures):
        for position, unit in enumerate(below[:width]):
            headings[position] = _with_unit(source, headings[position], unit)
        body = body.iloc[1:]
    for spare in body.columns[width:]:
        extra = np.array([bool(cell.strip()) for cell in body[spare].to_numpy(object)])
        if extra.any() and separator in ", ":
            raise InputError(
                f"{source}, row {body.index[extra][0]}: more cells than headings. Give "
                "each column a heading, and quote any cell that holds the separator."
            )
    if body.empty:
        raise InputError(f"{source}: no rows under the header. Add the data.")
    if "case" not in keys and _SUMMARY.fullmatch(body.iloc[-1].iloc[0]):
        raise InputError(f"{source}, row {body.index[-1]}: this sums up the others. Remove it.")
    return Table(source, tuple(headings[:width]), body.iloc[:, :width], separator, mapping)


def _is_units_row(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    if any(re.match(r"[-+]?[\d.,]", cell) and not units.is_unit(cell) for cell in filled):
        return False
    known = sum(units.is_unit(cell) for cell in filled if cell not in ("1", "n/a", "N/A"))
    return 2 * known >= len(filled) and known > (len(filled) < len(cells) == 2)


def _with_unit(source: str, heading: str, unit: str) -> str:
    own = split_heading(heading)[1]
    if unit.lower() in units.NO_UNIT or unit == own:
        return heading
    if own and units.is_unit(own):
        raise InputError(f"{source}: '{heading}' has {unit} in the units row. Keep one of the two.")
    return f"{heading} [{unit}]"


def as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a cell as a formula."""
    if isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@"):
        return cell if re.fullmatch(r"[-+]?[\d.,]*(?:[eE][-+]?\d+)?", cell) else f"'{cell}"
    return cell


def to_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = frame.iloc[:, position].to_numpy(object)
            if re.search(r"\n\s*(?:[=+@]|-(?![\d.]+\n))", "\n" + "\n".join(map(str, cells)) + "\n"):
                safe.isetitem(position, np.array([as_text(cell) for cell in cells], object))
    names = [as_text(str(name)) for name in frame.columns]
    return safe.to_csv(index=False, header=names if header else False, lineterminator="\n")
