import numpy as np
import pandas as pd
import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from heatuq import tables
from heatuq.errors import InputError
from heatuq.tables import read_table, to_csv
from heatuq.variables import Variable

WANTED = [Variable("pressure", "kPa"), Variable("mass_flux", "kg/m^2/s")]
EXPECTED = [[15500, 7000], [3000, 1500.5]]
FORMS = {
    "clean": "pressure [MPa],mass_flux [kg/m^2/s]\n15.5,3000\n7,1500.5\n",
    "semicolons": "pressure [MPa];mass_flux [kg/m2s]\n15,5;3000\n7;1500,5\n",
    "tabs, order and case": "Mass Flux (kg/m2s)\tnote\tPRESSURE (bar)\n"
    "3000\ta\t155\n1500.5\tb\t70\n",
    "units row": "Pressure,Mass Flux,Result\nMPa,kg/m^2/s,kW\n15.5,3000\n7,1500.5\n",
    "title and gaps": "Loop 3: pressure tests\n\n"
    "pressure [kPa],mass_flux [kg/m2s]\n15500,3000\n,\n7000,1500.5\n\n",
    "excel": '\ufeffpressure [kPa],mass_flux [kg/m2s]\r\n"15,500","3,000"\r\n"7,000","1,500.5"\r\n',
    "dakota": "%eval_id interface pressure[kPa] mass_flux[kg/m2s]\n"
    "1 NO_ID 15500 3000\n2 NO_ID  7e3 1500.5\n",
}


def numbers(source, **options):
    table = read_table(source, WANTED, **options)
    return np.array([table.numbers(variable) for variable in WANTED])


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(tmp_path, form):
    np.testing.assert_allclose(numbers(write(tmp_path / "t.csv", FORMS[form])), EXPECTED)


def test_a_spreadsheet_with_a_title_and_other_headings(tmp_path):
    frame = pd.DataFrame({"P out (MPa)": [15.5, 7], "mass flux [kg/m2s]": [3000, 1500.5]})
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    found = numbers(tmp_path / "t.xlsx", mapping={"pressure": "P out"})
    np.testing.assert_allclose(found, EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FORMS["clean"].replace("1500.5", ""), "row 3, column 'mass_flux.*empty"),
        (FORMS["clean"].replace("15.5", "n/a"), "row 2, column 'pressure.*not a number"),
        (FORMS["clean"].replace("15.5", "nan"), "row 2, column 'pressure"),
        (FORMS["clean"].replace("15.5", "15.5-"), "row 2, column 'pressure.*not a number"),
        ("run,pressure [Pa],mass_flux [kg/m2s]\n1,5,5\nTotal,5,5\n", "row 3: this sums up"),
        (FORMS["clean"].replace(" [MPa]", ""), "never guessed"),
        (FORMS["clean"].replace("pressure", "presure"), "no column 'pressure'"),
        (FORMS["clean"].replace("15.5", "15,5"), "row 2: more cells than headings"),
        ("pressure [kPa];mass_flux [kg/m2s]\n15.500;3000\n", "could be 15.500 or 15500"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        numbers(write(tmp_path / "t.csv", text))


@pytest.mark.parametrize("row", ["A,1", "m,8 mm", "h,0"])
def test_a_case_that_is_named_like_a_unit_is_kept(tmp_path, row):
    path = write(tmp_path / "t.csv", f"case,x\n{row}\nb,2\n")
    assert len(read_table(path, [Variable("case"), Variable("x")])) == 2


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limit"):
        numbers(write(tmp_path / "t.csv", FORMS["clean"]))


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5), st.sampled_from(",\t|"))
def test_numbers_survive_a_round_trip(tmp_path_factory, written, separator):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    frame = pd.DataFrame({variable.label: written for variable in WANTED})
    frame.to_csv(path, sep=separator, index=False)
    assert numbers(path)[0].tolist() == written


def test_a_formula_stays_text():
    assert to_csv(pd.DataFrame({"=a": ["=1+1", "-2.5", "@x"]})) == "'=a\n'=1+1\n-2.5\n'@x\n"
