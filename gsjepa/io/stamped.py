"""A file that is read piece by piece, long after it was opened."""

from pathlib import Path

from gsjepa.errors import InputError


class StampedFile:
    """Holds no handle, so thousands of scenes can be open and any thread may read."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._stamp = self._current_stamp()
        self.size = self._stamp[0]

    def read_into(self, buffer: memoryview | bytearray, start: int) -> None:
        with self.path.open("rb") as file:
            if self._current_stamp() != self._stamp:
                raise InputError("has changed since it was opened. Open it again.")
            file.seek(start)
            if file.readinto(buffer) != len(buffer):
                raise EOFError("an array ends early")

    def _current_stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns
