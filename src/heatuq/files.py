"""Reading users' text, and writing results without ever losing what was there."""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from heatuq.errors import InputError

MARKER = ".heatuq"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8 ('CSV UTF-8').") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class OutputFolder:
    """A folder whose marker file lists the entries that are ours. Nothing else is touched."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self.owned: set[str] = set()
        if (marker := path / MARKER).exists():
            try:
                record = json.loads(read_text(marker))
                found, self.owned = record["kind"], {Path(n).name for n in record["entries"]}
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{marker} is damaged. Choose another folder.") from None
            self.owned -= {"", ".."}
            if found != kind:
                raise InputError(f"{path} holds a heatuq {found}. Choose another folder.")

    def check_free(self, names: Collection[str]) -> None:
        for name in names:
            if name not in self.owned and os.path.lexists(self.path / name):
                raise InputError(
                    f"{self.path / name} is in the way and was not written by heatuq. "
                    "Move it, or choose another folder."
                )

    def own(self, names: Collection[str]) -> None:
        self.check_free(names)
        self._record(self.owned | set(names))

    def _record(self, owned: set[str]) -> None:
        self.owned = owned
        record = {"format": 1, "kind": self.kind, "entries": sorted(owned)}
        write_atomically(self.path / MARKER, json.dumps(record) + "\n")

    @contextmanager
    def staging(self, seal: str, keep: Collection[str] = ()) -> Iterator[Path]:
        """A scratch folder whose entries replace ours, but for `keep`, if the block succeeds.

        The entry `seal` leaves first and arrives last, so it never stands beside others' files.
        """
        stage = self.path / f"{MARKER}-partial"
        remove(stage)
        stage.mkdir()
        try:
            yield stage
            names = sorted((entry.name for entry in stage.iterdir()), key=lambda n: n == seal)
            self.own(names)
            for name in sorted(self.owned - set(keep), key=lambda n: n != seal):
                remove(self.path / name)
            for name in names:
                (stage / name).replace(self.path / name)
            self._record(set(names) | (self.owned & set(keep)))
        finally:
            shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def claim(path: Path, kind: str, names: Collection[str]) -> Iterator[OutputFolder]:
    """Lock `path` for one writer that will create `names` there."""
    from filelock import FileLock, Timeout

    OutputFolder(path, kind).check_free(names)
    lock = FileLock(path / f"{MARKER}-lock", timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{path} is in use by another heatuq. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another folder.") from None
    try:
        yield OutputFolder(path, kind)
    finally:
        lock.release()
