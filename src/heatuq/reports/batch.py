"""A batch's report, from `batch.json` and `cases.csv`."""

import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from heatuq.reports.figures import BLUE, COLOURS, MARKERS, legend_above, panels, shortened
from heatuq.reports.page import Page
from heatuq.reports.study_text import batch_sentence
from heatuq.reports.wording import BLANK, Table, index, labelled, number, quantity
from heatuq.studies.batch import OK, BatchRecord, read_cases_file

LIMITING = 10
LISTED_CASES = 5000
DRAWN_CASES = 400
SHOWN_OUTPUTS = 6
SHOWN_INPUTS = 6
NEEDED = re.compile(
    r"case|status|caveats|inputs\..+|\w+\.(?:(?:with_model_error|inputs_only)\.(?:mean|std|p2_5|p97_5)"
    r"|failure(?:\.high|\.threshold)?|design_limit\.met|sobol\.(?:main|total)\.\w+|shapley\.\w+)"
)
FLAGS = {"sparse": "sparse", "Extrapolation": "extrapolated", "not converged": "not converged"}


class Output:
    """One output's columns, with the limiting cases first."""

    def __init__(self, name: str, record: BatchRecord, done: pd.DataFrame) -> None:
        self.name, self.unit = name, record.outputs[name].unit
        self.above = record.outputs[name].side == "above"
        self.with_error = f"{name}.with_model_error.mean" in done
        self.basis = f"{name}.{'with_model_error' if self.with_error else 'inputs_only'}"
        self.tail = f"{self.basis}.{'p97_5' if self.above else 'p2_5'}"
        self.has_failure = f"{name}.failure.high" in done
        self.has_limit = f"{name}.design_limit.met" in done
        keys = {f"{name}.failure": False} if self.has_failure else {}
        keys[self.tail] = not self.above
        self.cases = done.sort_values(list(keys), ascending=list(keys.values()), kind="stable")
        self.kind = (
            "shapley"
            if any(c.startswith(f"{name}.shapley.") for c in done.columns)
            else "sobol.total"
        )
        prefix = f"{name}.{self.kind}."
        indices = done[[c for c in done.columns if c.startswith(prefix)]].rename(
            columns=lambda c: c.removeprefix(prefix)
        )
        self.indices = indices[indices.mean().sort_values(ascending=False).index]
        self.index_name = "Shapley effect" if self.kind == "shapley" else "total Sobol index"

    def failure(self, case: Any) -> str:
        value, high = case[f"{self.name}.failure"], case[f"{self.name}.failure.high"]
        return f"{value:.2g}" if np.isfinite(value) else f"at most {high:.2g}"

    def finding(self) -> str:
        case, level = self.cases.iloc[0], "97.5th" if self.above else "2.5th"
        text = (
            f"The limiting case for {self.name} is {case['case']}: its mean is "
            f"{quantity(case[f'{self.basis}.mean'], self.unit)} and its {level} percentile "
            f"{quantity(case[self.tail], self.unit)}, "
            f"{'with' if self.with_error else 'without'} model error."
        )
        if self.has_failure:
            text += f" Its probability of failure is {self.failure(case)}."
        if self.has_limit:
            unmet = int((self.cases[f"{self.name}.design_limit.met"] != True).sum())  # noqa: E712
            text += f" The design limit is not met in {unmet:,} of {len(self.cases):,} cases."
        return text + (f" Beware: it is {notes}." if (notes := _notes(case)) else "")

    def limiting(self) -> Table:
        statistics = {"mean": "mean", "std": "deviation", "p2_5": "2.5th", "p97_5": "97.5th"}
        rows = [
            [
                case["case"],
                *(number(case[f"{self.basis}.{key}"]) for key in statistics),
                *([self.failure(case)] if self.has_failure else []),
                *(
                    ["met" if case[f"{self.name}.design_limit.met"] is True else "NOT met"]
                    if self.has_limit
                    else []
                ),
                _notes(case) or BLANK,
            ]
            for case in self.cases.head(LIMITING).to_dict("records")
        ]
        extras = ["failure probability"] * self.has_failure + ["design limit"] * self.has_limit
        caption = f"Limiting cases for {labelled(self.name, self.unit)}"
        note = "Model error is included." if self.with_error else "No model error is included."
        return Table(caption, ["case", *statistics.values(), *extras, "notes"], rows, note)

    def spread(self) -> Table:
        rows = []
        for key, values in self.indices.items():
            main = self.cases.get(f"{self.name}.sobol.main.{key}")
            columns = [values] if main is None else [values, main]
            averages = (
                f"{index(v.mean(), 3)} ± {index(v.std(ddof=int(len(v) > 1)), 3)}" for v in columns
            )
            rows.append(
                [str(key), *averages, f"{index(values.min(), 3)} to {index(values.max(), 3)}"]
            )
        kinds = ["effect"] if self.kind == "shapley" else ["total", "main"]
        note = "± is the standard deviation over the cases."
        return Table(
            f"Indices of {self.name} across the cases",
            ["input", *kinds, f"range of the {kinds[0]}"],
            rows,
            note,
        )

    def draw(self, figure: Figure) -> None:
        picked = np.unique(np.linspace(0, len(self.cases) - 1, DRAWN_CASES).astype(int))
        cases, places = self.cases.iloc[picked], picked + 1
        all_axes = panels(figure, 1 + (not self.indices.empty), 1, sharex=True)
        low, mean, high = (cases[f"{self.basis}.{key}"] for key in ("p2_5", "mean", "p97_5"))
        all_axes[0].vlines(places, low, high, color=BLUE, alpha=0.45)
        all_axes[0].plot(places, mean, "o", color=BLUE, markersize=3)
        if self.has_failure:
            all_axes[0].axhline(cases[f"{self.name}.failure.threshold"].iloc[0], color="black")
        all_axes[0].set_ylabel(shortened(labelled(self.name, self.unit), 28))
        for key, colour, marker in zip(
            self.indices.columns[:SHOWN_INPUTS], COLOURS, MARKERS, strict=False
        ):
            values = self.indices.loc[cases.index, key]
            all_axes[1].plot(
                places, values, marker, color=colour, label=shortened(key), markersize=3.5
            )
            all_axes[1].set_ylabel(f"{self.index_name} [-]")
        if len(cases) <= 25:
            names = [shortened(name, 20) for name in cases["case"]]
            all_axes[-1].set_xticks(places, names, rotation=40, ha="right")
        all_axes[-1].set_xlabel("cases, the limiting one first")
        legend_above(figure, all_axes[-1])


def _notes(case: Any) -> str:
    return ", ".join(flag for mark, flag in FLAGS.items() if mark in case.get("caveats", ""))


def batch_page(record: BatchRecord, table: Path) -> Page:
    frame = read_cases_file(table, NEEDED.fullmatch)
    done = frame[frame["status"] == OK]
    page = Page("batch report", record.title, record.caveats)
    # Derived outputs come last in a study, and are what the analyst asked about.
    names = list(record.outputs)[::-1][:SHOWN_OUTPUTS] if len(done) else []
    outputs = [Output(name, record, done) for name in names]
    page.heading("Findings")
    page.bullets([*(output.finding() for output in outputs), batch_sentence(record)])
    if record.failures:
        page.table(Table("Cases that failed", ["case", "reason"], list(record.failures.items())))
    for output in outputs:
        page.heading(output.name)
        page.table(output.limiting())
        caption = f"Cases by {output.name}: mean and 95% range, and how the indices change."
        page.figure(caption, partial(Output.draw, output))
        if not output.indices.empty:
            page.table(output.spread())
    page.heading("All cases")
    page.table(_all_cases(record, frame, outputs[:2]))
    files = " ".join(map(shlex.quote, [record.study_file, record.cases_file]))
    command = (
        f"heatuq batch {files} --out DIR\nheatuq report DIR --case NAME  # one case's own report"
    )
    engine = f"Dakota {record.engine.version} ({record.engine.name})" if record.engine else BLANK
    page.record(command, record.model, record.versions, engine=engine)
    page.listing(f"The study, {record.study_file}", record.study)
    return page


def _all_cases(record: BatchRecord, frame: pd.DataFrame, outputs: list[Output]) -> Table:
    columns = {
        labelled(name, unit): f"inputs.{name}.nominal"
        for name, unit in list(record.varied.items())[: SHOWN_INPUTS - 1]
    }
    for output in outputs:
        columns[labelled(f"{output.name}, mean", output.unit)] = f"{output.basis}.mean"
    rows = [
        [
            case["case"],
            *(number(case.get(column)) for column in columns.values()),
            (_notes(case) or OK) if case["status"] == OK else "failed",
        ]
        for case in frame.head(LISTED_CASES).to_dict("records")
    ]
    caption = "All cases" if len(rows) == len(frame) else f"The first {len(rows):,} cases"
    return Table(
        caption, ["case", *columns, "status"], rows, "cases.csv has every case and figure."
    )
