import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTS = {
    "forecast.py": "The routes differ most in group",
    "match.py": "split: rows",
    "own_model.py": "Consistent: the routes end 0.000 apart",
    "own_scene.py": "[200, 200]",
}


@pytest.mark.parametrize("script", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_runs_and_prints_its_result(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    assert PRINTS[script] in capsys.readouterr().out
