from pathlib import Path
from runpy import run_path

import pytest

RandomUser = run_path(str(Path(__file__).parents[3] / "benchmarks" / "random_user.py"))["RandomUser"]


@pytest.mark.parametrize("seed", [0, 1])
def test_random_use_raises_nothing_and_leaves_no_stale_picture(qtbot, bodies, folder, tmp_path, caplog, seed):
    scenes = [folder, bodies(3), bodies(labelled=False), bodies()[0], bodies()[0][:0], folder / "missing.ply"]
    # Those two start other processes, which take seconds.
    user = RandomUser(seed, scenes, tmp_path, "constant-velocity", left_alone=["Fine-tune", "Renderer"])
    try:
        for _ in range(6):
            for _ in range(25):
                user.act()
            assert not user.stale_panes()
    finally:
        user.close_window()
    assert not caplog.records
