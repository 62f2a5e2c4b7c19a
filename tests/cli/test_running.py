import io
import subprocess
import sys
from importlib.metadata import version

import pytest

from gsjepa.cli.running import new_app, progress_bar, run

_RUN = """
import atexit, runpy, sys
atexit.register(lambda: print("torch" in sys.modules))
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize("program", ["gsjepa", "gsviewer"])
@pytest.mark.parametrize(("flag", "answer"), [("-h", "Usage"), ("--version", version("gsviewer"))])
def test_help_and_version_answer_in_full_without_torch(program, flag, answer):
    output = subprocess.check_output([sys.executable, "-c", _RUN, program, flag], text=True)
    assert output.startswith(answer) and output.endswith("False\n")
    assert not [line for line in output.splitlines()[1:] if line.endswith("...")]


def test_a_name_that_the_terminal_cannot_encode_is_escaped(monkeypatch):
    (app := new_app()).command("show")(lambda: print("caf\udce9 \u732b"))
    monkeypatch.setattr(sys, "argv", ["gsjepa"])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii", write_through=True))
    with pytest.raises(SystemExit):
        run(app, "gsjepa")
    assert written.getvalue().strip() == rb"caf\udce9 \u732b"


def test_work_of_unknown_length_is_not_shown_as_finished(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress_bar() as progress:
        progress("Reading", 3, 3)
        progress("[Encoding]", 0, 0)
    _, task, after = terminal.getvalue().partition("[Encoding]")
    assert task and "0:00:00" not in after
