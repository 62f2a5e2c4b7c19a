"""Child processes, for libraries that can abort the interpreter or keep it busy for minutes."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path


class RendererFailure(Exception):
    """A renderer cannot draw. The message says why, and what would help."""


class Child:
    """One of our modules, run by this Python, with pipes to it and its errors kept."""

    def __init__(self, module: str) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        path = [str(Path(__file__).parents[2]), *filter(os.path.isabs, sys.path[1:])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],  # -P: the current folder may hold anybody's files
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            process_group=0,  # a session of its own would also get a CPU share of its own on Linux
        )

    def kill(self) -> None:
        """Together with its own children, such as a compiler. Any thread may call this."""
        if self.process.poll() is None:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self.process.kill()
                else:
                    os.killpg(self.process.pid, signal.SIGKILL)

    def end(self) -> str:
        """Ends it, and returns the last thing that it said."""
        self.kill()
        with contextlib.suppress(OSError), self.process:  # closes the pipes and waits
            pass
        self.process.wait()
        with self._errors:
            self._errors.seek(0)
            lines = self._errors.read().decode(errors="replace").split("\n")
        said = [line.strip() for line in lines if line.strip()]
        return said[-1][:300] if said else f"exit status {self.process.returncode}"
