"""Writing an export's files without ever destroying one of the user's."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from hyperbit.errors import ExportError, listed
from hyperbit.storage.atomic import replace_file

RECORD = ".hyperbit-export.json"
"""For each file that an export wrote, the checksums of what it may hold."""


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, and remove what only an earlier export had.

    A file of the user's, or one that they edited, is never replaced or removed. An edit stays if
    the export's own version of that file is the same as before; any other clash refuses the export.
    """
    if folder.exists() and not folder.is_dir():
        raise ExportError(f"{folder} is a file. Give the name of a folder to write.")
    before = _read_record(folder)
    now = {name: _checksum(content) for name, content in files.items()}
    found = {name: _found(folder, name) for name in [*before, *now]}
    ours = {name for name, there in found.items() if there in before.get(name, ())}
    others = {name for name, there in found.items() if there not in (None, now.get(name))} - ours
    kept = {name for name in others if now.get(name) in before.get(name, ())}
    if clashes := sorted(others - kept):
        raise ExportError(
            f"{folder} has files that an export did not write, or that were edited since: "
            f"{listed(clashes)}. Move them away, or export to another folder."
        )

    folder.mkdir(parents=True, exist_ok=True)
    # Until every file is written, each may be in either version, so a cut-off export can be rerun.
    _write_record(folder, before | {name: [*before.get(name, ()), now[name]] for name in now})
    for name in now.keys() - kept:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(folder / name, [files[name]])
    for name in ours - now.keys():
        (folder / name).unlink()
        if not any((folder / name).parent.iterdir()):
            (folder / name).parent.rmdir()
    _write_record(folder, {name: [checksum] for name, checksum in now.items()})


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _found(folder: Path, name: str) -> str | None:
    """Return a file's checksum, None if there is none, or "" for what is no file of the folder."""
    path = folder / name
    if path.is_symlink() or not path.resolve().is_relative_to(folder.resolve()):
        return ""
    return _checksum(path.read_bytes()) if path.is_file() else "" if path.exists() else None


def _read_record(folder: Path) -> dict[str, list[str]]:
    path = folder / RECORD
    try:
        record = json.loads(path.read_bytes()) if path.exists() else {}
        return {name: list(filter(None, checksums)) for name, checksums in record.items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise ExportError(f"{path} is damaged. Export to an empty folder.") from error


def _write_record(folder: Path, record: Mapping[str, list[str]]) -> None:
    replace_file(folder / RECORD, [json.dumps(record, indent=1, sort_keys=True).encode()])
