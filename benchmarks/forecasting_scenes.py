"""Scenes for the forecasting benchmarks. None of their kinds of motion is in the default model's training."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation, Slerp

from gsjepa import Trajectory
from gsjepa.worlds.animation import animated, orientations

FRAME_RATE = 30


def rigid_body(positions: NDArray, turns: Rotation, size: float, name: str, count: int = 48) -> Trajectory:
    """Gaussians on the faces of a cube that follows the poses."""
    random = np.random.default_rng(0)
    rest = random.uniform(-1, 1, (count, 3))
    rest *= size / 2 / np.abs(rest).max(1, keepdims=True)
    shapes = orientations(random, count) * size * random.uniform(0.04, 0.1, (count, 1, 3))
    matrices = turns.as_matrix()

    def geometry(frames: NDArray) -> tuple[NDArray, NDArray]:
        return rest @ matrices[frames].swapaxes(1, 2) + positions[frames, None], matrices[
            frames, None
        ] @ shapes

    return animated(geometry, len(positions), np.zeros(count, int), name)


def tosses(path: Path, numbers: range) -> list[Trajectory]:
    """Every fifth sample of 148 a second."""
    with np.load(path) as file:
        offsets, positions, quats = file["offsets"], file["positions"], file["quats"]
    spans = [slice(offsets[number], offsets[number + 1], 5) for number in numbers]
    return [
        rigid_body(positions[s], Rotation.from_quat(quats[s], scalar_first=True), 0.105, "toss")
        for s in spans
    ]


def recorded_poses(path: Path) -> Trajectory:
    """A 0.3 m body on a TUM trajectory (s, xyz, xyzw) or a EuRoC one (.csv: ns, xyz, wxyz)."""
    euroc = path.suffix == ".csv"
    table = np.loadtxt(path, delimiter="," if euroc else None)
    times, rows = np.unique((table[:, 0] - table[0, 0]) * (1e-9 if euroc else 1), return_index=True)
    frames = np.arange(0, times[-1], 1 / FRAME_RATE)
    positions = np.stack([np.interp(frames, times, table[rows, axis]) for axis in (1, 2, 3)], 1)
    turns = Slerp(times, Rotation.from_quat(table[rows, 4:8], scalar_first=euroc))(frames)
    return rigid_body(positions, turns, 0.3, path.stem)


def chaotic_body(seed: int, frames: int = 60) -> Trajectory:
    """It follows the Lorenz attractor, and tumbles freely about its unstable axis."""
    random = np.random.default_rng(seed)
    inertia = np.array([1.0, 2.0, 3.0])

    def rates(_: float, state: NDArray) -> NDArray:
        (x, y, z), spin, (w, *axis) = state[:3], state[3:6], state[6:]
        flow = [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3]
        turning = [-np.dot(axis, spin) / 2, *((w * spin + np.cross(axis, spin)) / 2)]
        return np.r_[flow, np.cross(inertia * spin, spin) / inertia, turning]

    times = 1 + np.arange(frames) * random.uniform(0.01, 0.06)
    start = np.r_[random.normal([0, 0, 25], 5), random.normal([0, 5, 0]), 1, 0, 0, 0]
    states = solve_ivp(rates, (0, times[-1]), start, "DOP853", times, rtol=1e-8).y.T
    return rigid_body(states[:, :3], Rotation.from_quat(states[:, 6:], scalar_first=True), 10, "chaotic body")
