"""Writes files into a folder, and keeps those that they replace."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path


class Folder:
    """Replaced files go to one new folder within this one, so that they stay out of the way."""

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._notify = notify

    def save(self, name: str, content: bytes) -> Path:
        path = self._path / name
        if path.is_file() and path.read_bytes() != content:
            path.rename(self._earlier / name)
        path.write_bytes(content)
        return path

    @cached_property
    def _earlier(self) -> Path:
        numbers = count(1)
        while True:
            earlier = self._path / f"earlier.~{next(numbers)}~"
            with suppress(FileExistsError):
                earlier.mkdir()
                self._notify(f"the files that are replaced are kept in {earlier}")
                return earlier
