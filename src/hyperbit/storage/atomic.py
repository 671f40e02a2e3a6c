"""Writing a file so that a kill or a full disk leaves the old one whole."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from hyperbit.errors import DataError


def replace_file(path: str | os.PathLike[str], chunks: Iterable[bytes | memoryview]) -> None:
    """Write `chunks` beside `path`, flush them to the disk, and only then take its name."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise DataError(f"{path} is a folder or a device. Give the name of a file to write.")
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
