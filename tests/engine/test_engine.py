import pytest
from helpers import write

import heatuq
from heatuq.engine import dakota as engine


def test_dakotas_own_complaint_is_shown(tmp_path, dakota):
    write(tmp_path / "dakota.in", "method sampling sampels 3\n")
    with pytest.raises(heatuq.HeatuqError, match="sampels"):
        engine.Engine(dakota).run(tmp_path)


def test_dakota_on_the_path_comes_before_the_embedded_one(tmp_path, executable, monkeypatch):
    (tmp_path / "dakota").symlink_to(executable)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert engine.Engine().executable == str(tmp_path / "dakota")


def test_without_any_dakota_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(engine, "find_spec", lambda name: None)
    with pytest.raises(heatuq.HeatuqError, match="conda-forge"):
        engine.Engine()
