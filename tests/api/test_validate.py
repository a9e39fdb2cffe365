import numpy as np
import pandas as pd
import pytest
from helpers import TUBE
from scipy import stats

import heatuq


def test_the_nrc_file_reads_as_it_is(data, tmp_path):
    found = heatuq.validate("chf-local", data / "chf_public.csv", tmp_path, extrapolate=True)
    table = found.beside["2006 look-up table, local mode"]
    assert (table["mape"], table["rmspe"], table["pm_mean"]) == pytest.approx(
        (19.77, 36.30, 1.032), abs=0.006
    )
    assert 21_507 <= found.training_rows < 21_600
    assert found.dnbr.rows == 24_579 - found.training_rows
    assert len(found.by_source) == 60
    assert [bool(section.measured) for section in found.slices] == [True] * 10
    assert found.slopes["quality"].violated <= 0.005
    page = (tmp_path / "report.html").read_text()
    assert "training set" in page
    assert "not a bundle correlation" in page


def test_an_analysts_spreadsheet_in_us_units(tmp_path):
    random, model = np.random.default_rng(0), heatuq.load_model("chf-inlet")
    flow, inlet = random.uniform(1.5, 2.5, 100), random.uniform(480, 580, 100)
    rows = TUBE | {"mass_flux": 1356.2299 * flow, "inlet_temperature": (inlet - 32) / 1.8}
    scatter = random.permutation(stats.norm.ppf((np.arange(100) + 0.5) / 100))
    ratios = 1 + 0.08 * (scatter - scatter.mean()) / scatter.std(ddof=1)
    sheet = {
        "Tube Diameter (in)": 8 / 25.4,
        "Heated Length (ft)": 1.5 / 0.3048,
        "P (psia)": 15500 / 6.894757,
        "Mass Flux (Mlbm/hr-ft2)": flow,
        "Inlet Temperature (F)": inlet,
        "CHF (Btu/hr-ft2)": model.predict(rows).predicted * ratios / 0.0031545907,
    }
    pd.DataFrame(sheet).to_excel(tmp_path / "loop.xlsx", index=False)
    found = heatuq.validate(
        model, tmp_path / "loop.xlsx", tmp_path / "out", columns={"pressure": "P"}
    )
    assert found.dnbr.limit == pytest.approx(1.1822, abs=2e-4)
    assert found.training_rows == 0
    assert len(found.slices) == 10


def test_the_least_conservative_region_is_found_and_outside_rows_are_counted():
    random = np.random.default_rng(0)
    rows = TUBE | {
        "pressure": random.uniform(7000, 16000, 90),
        "quality": random.uniform(0, 0.1, 90),
    }
    table = heatuq.load_model("bowring").predict(rows)
    table["chf [kW/m2]"] = table.predicted / np.where(rows["pressure"] > 13000, 1.3, 1)
    table.loc[0, "pressure [kPa]"] = 21000
    found = heatuq.validate("bowring", table)
    assert (found.rows, found.outside_rows) == (89, 1)
    assert "pressure 13" in found.least_conservative[0].label
    assert found.least_conservative[0].bias == pytest.approx(30)


def test_scarcity_for_values_of_a_second_input(tmp_path):
    options = {"along": "fuel_volume", "by": "fuel_parameter", "values": ["heptane", 5]}
    [section] = heatuq.scarcity("spill-fixed", tmp_path, **options).sections
    point = section.held | {"fuel_volume": section.curves[0].x[7], "fuel_parameter": 18.6}
    assert section.curves[0].high[7] == pytest.approx(
        heatuq.load_model("spill-fixed").predict(point).pi_high[0], 1e-5
    )
    assert sum(section.histogram.counts) == 16
    assert "fuel_parameter = heptane" in heatuq.report(tmp_path).read_text()
