import pytest
from helpers import write

from heatuq.errors import InputError
from heatuq.files import claim


def save(folder, files, kind="study"):
    with claim(folder, kind, ["seal"]) as out, out.staging("seal") as stage:
        for name, text in files.items():
            write(stage / name, text)


def test_a_second_run_replaces_our_files_and_no_others(tmp_path):
    save(tmp_path, {"seal": "1", "decks/old/a": "1", "decks/gone/b": "1"})
    mine = write(tmp_path / "decks/old/notes.txt", "mine")
    save(tmp_path, {"seal": "2", "decks/new/a": "2"})
    assert (tmp_path / "seal").read_text() == "2"
    assert {p for p in (tmp_path / "decks").rglob("*") if p.is_file()} == {
        mine,
        tmp_path / "decks/new/a",
    }
    assert not (tmp_path / "decks/gone").exists()


def test_a_file_that_is_not_ours_stays(tmp_path):
    write(tmp_path / "seal", "mine")
    with pytest.raises(InputError, match="not written by heatuq"):
        save(tmp_path, {"seal": "2"})
    assert (tmp_path / "seal").read_text() == "mine"


def test_a_failed_run_leaves_the_earlier_one(tmp_path):
    save(tmp_path, {"seal": "1"})
    with pytest.raises(TypeError):
        save(tmp_path, {"seal": "2", "other": None})
    assert (tmp_path / "seal").read_text() == "1"


def test_one_writer_and_one_kind_to_a_folder(tmp_path):
    save(tmp_path, {"seal": "1"})
    with claim(tmp_path, "study", []), pytest.raises(InputError, match="in use"):
        save(tmp_path, {})
    with pytest.raises(InputError, match="holds a heatuq study"):
        save(tmp_path, {}, kind="model")
