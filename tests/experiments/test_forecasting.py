import json

import numpy as np
import pytest
from typer.testing import CliRunner

from gsjepa import InputError, load_model
from gsjepa.cli.app import app
from gsjepa.experiments.forecasting import Cell, motionless
from gsjepa.experiments.measures import measure
from gsjepa.forecast.evaluation import evaluate
from gsjepa.training.generated import TEST
from gsjepa.training.settings import preset
from gsjepa.worlds.table5 import table5


def reproduce(name, folder, *options):
    arguments = ["reproduce", name, "--quick", "-o", str(folder), *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_the_tables_measure_what_evaluate_does():
    model, world = load_model("paper", "cpu"), table5(np.random.default_rng([0, TEST, 0]))
    found = measure(model.network, preset("paper"), [(4, 4)], 1)["4+4"]
    expected = evaluate(model, [world.scene], [(4, 4)]).routes[0].metrics
    expected |= {"direct_fde": expected["direct"], "rollout_fde": expected["composed"]}
    # The tables' SE(3) distance is D.3's, about the origin.
    motions = world.poses[11:] @ np.linalg.inv(world.poses[3:16])
    angles = np.arccos(((np.trace(motions[..., :3, :3], axis1=2, axis2=3) - 1) / 2).clip(-1, 1))
    expected["identity_se3_error"] = np.hypot(angles, np.linalg.norm(motions[..., :3, 3], axis=-1)).mean()
    for name in found.keys() - {"se3_error", "se3_disagreement"}:
        assert found[name] == pytest.approx(expected[name], rel=1e-3, abs=1e-6), name


def test_a_method_whose_groups_do_not_move_is_named():
    rows = [("moves", "E_T target", 0.25), ("rests", "E_T target", 0.3399), ("", "Identity E_T target", 0.34)]
    assert motionless([Cell("", *row, None, None, []) for row in rows]) == ["rests"]


def test_composition_prints_its_tables_beside_the_papers(tmp_path):
    printed = reproduce("composition", tmp_path).stdout
    assert all(text in printed for text in ("Table 2", "Table 7", "0.03013", "0.01134", "Endpoint + Path"))


def test_geometry_goes_on_where_it_stopped_and_keeps_finished_runs(tmp_path):
    assert "0 of 1 seeds" in reproduce("geometry", tmp_path, "--minutes", "0.0001").stderr
    report = json.loads(reproduce("geometry", tmp_path, "--json").stdout)
    assert len(report["cells"]) == 3 * (5 + 6) + 3
    assert all(cell["mean"] > 0 and cell["paper"] > 0 for cell in report["cells"])
    assert json.loads(reproduce("geometry", tmp_path, "--json", "--minutes", "0").stdout) == report

    recipe = tmp_path / "quick-se3-seed0" / "recipe.json"
    recipe.write_text(recipe.read_text().replace('"se3": 0.4', '"se3": 4'))
    with pytest.raises(InputError, match="other settings"):
        reproduce("geometry", tmp_path)
