import json
import shutil

import pytest

import hyperbit as hb


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "My words.hb"
    hb.Classifier(dim=256).fit(["one text", "another"], ["a", "b"]).save(path)
    return path


def test_export_names_its_files_and_agrees_with_inspect(cli, model, tmp_path):
    facts = json.loads(cli("export", model, "-o", tmp_path / "c", "--json").out)
    assert facts["header"] == str(tmp_path / "c" / "src" / "my_words.hb.h")
    assert facts["device_bytes"] == json.loads(cli("inspect", model, "--json").out)["device_bytes"]
    assert "ram bytes" in cli("export", model, "-o", tmp_path / "c", "--name", "other").out
    assert {path.name for path in tmp_path.glob("c/src/*.*")} == {"other.hb.c", "other.hb.h"}


def test_export_measures_and_counts(cli, model, tmp_path, tool):
    tool("arm-none-eabi-gcc"), tool("qemu-system-arm")
    (tmp_path / "lines").write_text("one text\n")
    bounds = json.loads(cli("export", model, "-o", tmp_path / "c", "--json").out)
    options = ["--measure", "cortex-m4", "--count", tmp_path / "lines", "--json"]
    facts = json.loads(cli("export", model, "-o", tmp_path / "c", *options).out)
    assert facts["device_bytes"] < facts["flash_bytes"] < bounds["flash_bytes"]
    assert facts["bytes_read"] > facts["device_bytes"]


def test_a_missing_compiler_is_named(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    outcome = cli("export", model, "-o", tmp_path / "c", "--measure", "cortex-m0", fails=True)
    assert "needs the program arm-none-eabi-gcc" in outcome.err


@pytest.mark.parametrize("name", ["", "3d", "a b", "../up", "hb_x", "Big"])
def test_a_bad_name_is_refused(cli, model, tmp_path, name):
    outcome = cli("export", model, "-o", tmp_path / "c", "--name", name, fails=True)
    assert "cannot start a C symbol" in outcome.err
    assert not (tmp_path / "c").exists()


def test_what_cannot_be_exported_is_refused_by_name(cli, tmp_path):
    memory = hb.ItemMemory(hb.Space(64))
    memory.add(["a"], hb.Space(64).random(1))
    memory.save(tmp_path / "m.hb")
    outcome = cli("export", tmp_path / "m.hb", "-o", tmp_path / "c", fails=True)
    assert "cannot be exported: item memory" in outcome.err
    assert not (tmp_path / "c").exists()
