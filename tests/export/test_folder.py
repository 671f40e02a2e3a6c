import json

import pytest

from hyperbit.errors import ExportError
from hyperbit.export import folder
from hyperbit.export.folder import RECORD, write_folder


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != RECORD)
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


def test_a_new_export_replaces_the_old_one_and_leaves_other_files(tmp_path):
    write_folder(tmp_path, {"a": b"1", "old/b": b"1"})
    (tmp_path / "notes").write_bytes(b"mine")
    write_folder(tmp_path, {"a": b"2", "new/c": b"2"})
    assert contents(tmp_path) == {"a": b"2", "new/c": b"2", "notes": b"mine"}
    assert not (tmp_path / "old").exists()


def test_a_users_file_is_never_replaced(tmp_path):
    (tmp_path / "Makefile").write_bytes(b"mine")
    with pytest.raises(ExportError, match=r"did not write.*Makefile"):
        write_folder(tmp_path, {"a": b"1", "Makefile": b"1"})
    assert [path.name for path in tmp_path.iterdir()] == ["Makefile"]
    with pytest.raises(ExportError, match="is a file"):
        write_folder(tmp_path / "Makefile", {"a": b"1"})


def test_an_edit_stays_or_else_refuses_the_export(tmp_path):
    write_folder(tmp_path, {"model": b"1", "example": b"1"})
    (tmp_path / "example").write_bytes(b"edited")
    write_folder(tmp_path, {"model": b"2", "example": b"1"})
    for files in ({"model": b"3", "example": b"3"}, {"model": b"3"}):
        with pytest.raises(ExportError, match="edited since: example"):
            write_folder(tmp_path, files)
    assert contents(tmp_path) == {"model": b"2", "example": b"edited"}


def test_an_export_that_was_cut_off_can_be_followed_by_another(tmp_path, monkeypatch):
    write_folder(tmp_path, {"a": b"1", "b": b"1"})
    replace_file, written = folder.replace_file, []

    def until_full(path, chunks):
        written.append(path)
        if len(written) == 3:
            raise OSError("the disk is full")
        replace_file(path, chunks)

    monkeypatch.setattr(folder, "replace_file", until_full)
    with pytest.raises(OSError, match="full"):
        write_folder(tmp_path, {"a": b"2", "b": b"2"})
    write_folder(tmp_path, {"a": b"3", "b": b"3"})
    assert contents(tmp_path) == {"a": b"3", "b": b"3"}


def test_nothing_outside_the_folder_is_touched(tmp_path):
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    write_folder(inside, {"a": b"1"})
    write_folder(outside, {"a": b"1"})
    record = json.loads((inside / RECORD).read_text())
    (inside / RECORD).write_text(json.dumps({"../outside/a": record["a"], **record}))
    (inside / "src").symlink_to(outside)
    with pytest.raises(ExportError, match=r"\.\./outside/a, src/b"):
        write_folder(inside, {"a": b"2", "src/b": b"2"})
    assert contents(outside) == {"a": b"1"}


@pytest.mark.parametrize("record", ["", "[]", '{"a": 1}'])
def test_a_damaged_record_is_named(tmp_path, record):
    (tmp_path / RECORD).write_text(record)
    with pytest.raises(ExportError, match="is damaged"):
        write_folder(tmp_path, {"a": b"1"})
