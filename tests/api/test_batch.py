import json
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import COMMAND, EXAMPLES, HOT_CHANNEL, STANDARD, cli, function_study, wait_until, write

import heatuq
from heatuq.studies.case_table import read_cases
from heatuq.studies.study import read_study, resolve

QUICK = "[propagation]\nmax_power = 9\ntolerance = 0.5\n[sobol]\nmin_power = 5"


def sum_study(folder, expression="a + b", more=QUICK):
    return function_study(folder, expression, more, a='{ mean = "1 m", std = "1 m" }', b=STANDARD)


def deviations(path, count):
    return write(path, "case,a.std\n" + "".join(f"c{i},{1 + i / 100}\n" for i in range(count)))


def assert_closed_form(table, count):
    variance = (1 + np.arange(count) / 100) ** 2
    assert table["case"].tolist() == [f"c{i}" for i in range(count)]
    np.testing.assert_allclose(table["y.sobol.main.a"], variance / (1 + variance), atol=1e-6)


def stamps(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("cases/*/results.json")}


@contextmanager
def started(*command):
    """A process of ours, ended with its children on leaving."""
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            kill(process)


def kill(process):
    if process.poll() is None:
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def test_a_case_equals_a_lone_run_whatever_the_workers(tmp_path, hot_channel):
    cases = write(
        tmp_path / "c.csv", "Case;Pressure;quality\nlow;14;0,1\nsame;15,5;0,05\nNA;16;0\n"
    )
    study = EXAMPLES / "pwr-hot-channel.toml"
    one, two = (heatuq.batch(study, cases, tmp_path / str(n), jobs=n, report=False) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one["case"].tolist() == ["low", "same", "NA"]
    assert one["inputs.pressure.nominal"].tolist() == [14000, 15500, 16000]
    lone = heatuq.load_results(hot_channel).outputs["chf"]
    for path, estimate in {
        "inputs_only.mean": lone.inputs_only.mean,
        "with_model_error.p5": lone.with_model_error.p5,
        "sobol.main.quality": lone.sobol.main["quality"],
    }.items():
        assert one[f"chf.{path}.low"][1] < estimate.high
        assert one[f"chf.{path}.high"][1] > estimate.low
    assert (
        "Hot channel at PWR conditions: low"
        in heatuq.report(tmp_path / "1", case="low").read_text()
    )


def test_bad_cases_get_their_reason_and_the_others_finish(tmp_path, dakota):
    study = sum_study(tmp_path, "np.where(a > 53.5, np.nan, a) + b", QUICK.replace("9", "14"))
    rows = "case,a,a.std\n=1+1,200 cm,1\nempty,,1\nzero,1,0\nnan,50.2,1\n../up,3,1\n"
    options = ["--out", tmp_path / "out", "--jobs", 1, *(["--dakota", dakota] if dakota else [])]
    done = cli("batch", study, write(tmp_path / "c.csv", rows), *options, status=1)
    assert "3 of 5 cases failed" in done.stderr
    table = pd.read_csv(tmp_path / "out" / "cases.csv")
    for status, words in zip(
        table.status, ["ok", "row 3, column 'a'", "above zero", "no finite y", "ok"], strict=True
    ):
        assert words in status
    assert table["case"][0] == "'=1+1"
    assert table["y.inputs_only.mean"][[0, 4]].tolist() == pytest.approx([2, 3], abs=0.05)
    assert not (tmp_path / "out" / "up").exists()


def test_only_the_affected_cases_run_again(tmp_path):
    study, cases, out = sum_study(tmp_path), deviations(tmp_path / "c.csv", 3), tmp_path / "out"

    def rerun():
        before = stamps(out)
        heatuq.batch(study, cases, out, jobs=1, report=False)
        return {name for name, stamp in stamps(out).items() if stamp != before.get(name)}

    assert len(rerun()) == 3
    write(study, "# a comment changes nothing\n" + study.read_text())
    assert rerun() == set()
    report = heatuq.report(out, case="c1")
    write(cases, cases.read_text().replace("1.01", "2"))
    assert rerun() == {"c1"}
    assert not report.exists()
    sum_study(tmp_path, "a - b")
    assert len(rerun()) == 3
    write(study, "seed = 2\n" + study.read_text())
    assert len(rerun()) == 3
    write(tmp_path / "model.py", "from helper import f")
    for expression in ("a + b", "a + 2 * b"):
        write(tmp_path / "helper.py", f"def f(a, b):\n    return {expression}")
        assert len(rerun()) == 3


def test_a_killed_batch_resumes_and_a_second_one_is_kept_out(tmp_path):
    study, cases, out = sum_study(tmp_path), deviations(tmp_path / "c.csv", 300), tmp_path / "out"
    with started(*COMMAND, "batch", study, cases, "--out", out, "--jobs", 1) as first:
        wait_until(lambda: len(list(out.glob("cases/*/row.json"))) > 5)
        family = [psutil.Process(first.pid), *psutil.Process(first.pid).children(True)]
        listening = [c for p in family[:2] for c in p.net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        with pytest.raises(heatuq.InputError, match="in use"):
            heatuq.batch(study, cases, out)
    assert not (out / "cases.csv").exists()
    assert_closed_form(heatuq.batch(study, cases, out), 300)
    assert 5 < json.loads((out / "batch.json").read_text())["reused"] < 300


def test_a_real_cluster_loses_a_worker(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, out = f"tcp://127.0.0.1:{port}", tmp_path / "out"
    dask, local = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    study, cases = sum_study(tmp_path), deviations(tmp_path / "c.csv", 400)
    with ExitStack() as stack:
        stack.enter_context(started(*dask, "scheduler", "--port", port, *local))
        worker = [
            *dask,
            "worker",
            address,
            "--nthreads",
            1,
            "--no-nanny",
            "--local-directory",
            tmp_path,
            *local,
        ]
        doomed, _ = (stack.enter_context(started(*worker)) for _ in "12")
        batch = stack.enter_context(
            started(*COMMAND, "batch", study, cases, "--out", out, "--scheduler", address)
        )
        wait_until(lambda: stamps(out) and psutil.Process(doomed.pid).children())
        kill(doomed)
        assert len(stamps(out)) < 400
        assert batch.wait(180) == 0
    assert_closed_form(pd.read_csv(out / "cases.csv"), 400)


def test_a_script_needs_no_main_guard(tmp_path):
    sum_study(tmp_path)
    deviations(tmp_path / "c.csv", 2)
    script = (
        "import heatuq\nprint(*heatuq.batch('study.toml', 'c.csv', 'out', report=False).status)"
    )
    done = subprocess.run(
        [sys.executable, write(tmp_path / "go.py", script)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("ok ok\n", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case,presure,quality\na,15,0\n", "Did you mean 'pressure'"),
        ("case,quality.sdt\na,1\n", "Did you mean 'std'"),
        ("case,quality\na,0\nA,0\n", "row 3.*used above"),
        ("case,note\na,0\n", "no column names an input"),
        ("name,quality\na,0\n", "no column 'case'"),
        ("case,quality,quality.mean\na,0,0\n", "same mean"),
    ],
)
def test_a_table_that_could_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(heatuq.InputError, match=message):
        heatuq.batch(
            EXAMPLES / "pwr-hot-channel.toml", write(tmp_path / "c.csv", text), tmp_path / "out"
        )


def test_cells_take_the_studys_unit_unless_that_is_a_guess(tmp_path):
    study = resolve(read_study(write(tmp_path / "s.toml", HOT_CHANNEL)))
    text = "case,diameter,pressure.std (psia),mass_flux.std\na,9,30,3 %\nb,9,30,3\n"
    clear, unclear = read_cases(study, write(tmp_path / "c.csv", text)).rows()
    assert clear.cells == {
        "diameter.mean": "9 mm",
        "pressure.std": "30 psia",
        "mass_flux.std": "3 %",
    }
    assert "ambiguous" in unclear.fault


def test_the_spill_papers_continuous_cases(tmp_path):
    folder = EXAMPLES / "spill-fire"
    table = heatuq.batch(folder / "continuous.toml", folder / "continuous-cases.csv", tmp_path)
    paper = pd.read_csv(folder / "continuous-cases.csv", skiprows=1)["paper_mean [kW]"]
    assert np.mean(abs(table["peak_hrr.inputs_only.mean"] / paper - 1)) < 0.1
    assert (
        "The limiting case for peak_hrr is continuous-10" in (tmp_path / "report.html").read_text()
    )
