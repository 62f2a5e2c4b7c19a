import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

import gsjepa

ROWS = 40  # in each of the three bodies
CENTRES = np.array([[-2.0, 0, 0], [0, 0, 0], [2, 0, 0]])
VELOCITIES = np.array([[0, 0, 0], [0, 0.02, 0], [0, -0.05, 0]])
LABELS = (0, 1, 5)


@pytest.fixture(autouse=True)
def _own_settings_and_no_leaks(tmp_path, monkeypatch):
    monkeypatch.setenv("GSVIEWER_SETTINGS", str(tmp_path / "settings"))
    before = set(threading.enumerate())
    yield
    assert not set(threading.enumerate()) - before


@pytest.fixture
def python():
    """Runs code in another process, with no display."""

    def run(code, cwd, **environment):
        kept = {
            k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        }
        arguments = [sys.executable, "-c", code]
        return subprocess.run(
            arguments, cwd=cwd, env=kept | environment, capture_output=True, text=True, timeout=120
        )

    return run


@pytest.fixture
def bodies():
    """Makes a scene of a still red, a slow green and a fast blue body, labelled 0, 1 and 5."""

    def make(frames=12, labelled=True):
        body = np.repeat(np.arange(3), ROWS)
        offsets = np.random.default_rng(0).uniform(-0.3, 0.3, (3 * ROWS, 3))
        labels = {"ids": 100 + np.arange(3 * ROWS), "groups": np.array(LABELS)[body]} if labelled else {}
        return gsjepa.Trajectory(
            [
                gsjepa.Gaussians(
                    (CENTRES[body] + offsets + frame * VELOCITIES[body]).astype(np.float32),
                    np.tile([1.0, 0, 0, 0], (3 * ROWS, 1)),
                    np.full((3 * ROWS, 3), 0.1),
                    colors=np.eye(3)[body],
                    extras={"heat": np.linspace(0, 1, 3 * ROWS)},
                    **labels,
                )
                for frame in range(frames)
            ],
            name="bodies",
            up="+y",
        )

    return make


@pytest.fixture
def folder(bodies, tmp_path):
    """The bodies as PLY frames."""
    path = tmp_path / "frames"
    path.mkdir()
    for index, frame in enumerate(bodies()):
        gsjepa.save(frame, path / f"frame_{index}.ply")
    return path


@dataclass
class Faulty:
    """Moves nothing, but turns group 1 by 10 degrees and shifts it by 0.1 in every call."""

    context: int = 2
    gate: threading.Event | None = None  # each call waits for it
    calls: list = field(default_factory=list)

    def encode(self, history):
        return None

    def advance(self, state, source, steps):
        self.calls.append(steps)
        assert self.gate is None or self.gate.wait(20)
        means, rows = source.means.clone(), source.groups == 1
        centre = means[rows].mean(0)
        turn = torch.tensor(Rotation.from_euler("z", 10, degrees=True).as_matrix()).float()
        means[rows] = (means[rows] - centre) @ turn.T + centre + torch.tensor([0.1, 0, 0])
        return gsjepa.Step(state, source.replace(means=means))


@pytest.fixture
def faulty():
    return Faulty()
