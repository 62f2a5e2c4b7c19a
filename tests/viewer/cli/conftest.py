import sys

import pytest

from gsviewer.cli import main
from gsviewer.ui import showing


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `gsviewer` in an empty folder, with no display."""
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(showing, "why_no_display", lambda *_: "There is no display")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gsviewer", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code, *capsys.readouterr()

    return run
