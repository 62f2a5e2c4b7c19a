import weakref
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import gsjepa
from gsjepa import Gaussians, InputError, Trajectory
from gsjepa.scene import LazyFrames

VERSION_1 = Path(__file__).parent / "fixtures" / "version_1.gstraj"


def scene_of_version_1():
    """What the fixture was written from. Never write the fixture again: it stands for users' old files."""

    def frame(count, lift, **others):
        ramp = torch.arange(float(count))
        means = torch.stack([ramp, 2 * ramp, -ramp], 1)
        means[0, 2] = lift
        quats, scales = torch.tensor([1.0, 0, 2, 0]).repeat(count, 1), torch.full((count, 3), 0.25)
        return Gaussians(
            means, quats, scales, ramp / 8, means.abs().nan_to_num() / 16, ramp + 10, ramp % 2, **others
        )

    full = {
        "sh": torch.arange(36.0).view(4, 3, 3) / 64,
        "features": torch.arange(8.0).view(4, 2),
        "existence": [1, 1, 0.5, 0],
        "extras": {"object/id": torch.tensor([3, 1, 4, 1], dtype=torch.int16)},
    }
    frames = [frame(4, 0, **full), frame(4, 1, **full), frame(4, torch.nan, **full), frame(5, 2)]
    return Trajectory(frames, [0.5, 1, 2, 4], torch.arange(6.0).view(3, 2), up="+z")


def test_version_1_still_opens(assert_same):
    scene, expected = gsjepa.open(VERSION_1), scene_of_version_1()
    for read, written in zip(scene, expected, strict=True):
        assert_same(read, written, atol=0)
    assert (scene.times.tolist(), scene.up) == ([0.5, 1, 2, 4], "+z")
    assert torch.equal(scene.actions, expected.actions)


def test_every_field_and_type_is_kept(tmp_path, rich, assert_same):
    frames = [rich, rich.replace(means=rich.means.double().requires_grad_()), rich[:0], rich[::2]]
    gsjepa.save(frames, tmp_path / "a.gstraj")
    for read, written in zip(gsjepa.open(tmp_path / "a.gstraj"), frames, strict=True):
        assert_same(read, written, atol=0)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 9, 9, 9]), st.sets(st.integers(0, 8)), st.floats(width=32)),
        min_size=1,
    )
)
def test_any_changes_come_back_bit_for_bit(tmp_path_factory, cloud, edits):
    frames, g = [], cloud(9)
    for count, rows, value in edits:
        g.means[list(rows), 1] = value
        frames.append(g.replace(means=g.means.clone(), groups=torch.zeros(9) if rows else None)[:count])
    gsjepa.save(frames, path := tmp_path_factory.getbasetemp() / "a.gstraj")
    for read, written in zip(gsjepa.open(path), frames, strict=True):
        assert read.means.numpy().tobytes() == written.means.numpy().tobytes()
        assert (read.groups is None) == (written.groups is None)


def test_columns_and_rows_that_do_not_change_are_stored_once(tmp_path, cloud):
    g, moving = cloud(2000, degree=3), (torch.arange(2000) < 100)[:, None]
    gsjepa.save([g.replace(means=g.means + step * moving) for step in range(20)], tmp_path / "a.gstraj")
    assert (tmp_path / "a.gstraj").stat().st_size < 1.1 * g.nbytes
    scene = gsjepa.open(tmp_path / "a.gstraj")
    assert scene[0].sh is scene[19].sh


def test_saving_holds_no_more_than_a_frame_or_two(tmp_path, cloud):
    alive = weakref.WeakSet()

    def load(index):
        assert len(alive) <= 1
        alive.add(frame := cloud(seed=index))
        return frame

    gsjepa.save(Trajectory(LazyFrames(6, load)), tmp_path / "a.gstraj")
    assert len(gsjepa.open(tmp_path / "a.gstraj")) == 6


def test_safetensors_reads_it(tmp_path, rich):
    gsjepa.save(rich, tmp_path / "a.gstraj")
    assert torch.equal(load_file(tmp_path / "a.gstraj")["0/means"], rich.means)


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": "2"}, "version 2, newer"), ({"format": "pt"}, "no scene")]
)
def test_newer_versions_and_other_tensors_are_refused(tmp_path, change, cause):
    with safe_open(VERSION_1, "pt") as file:
        save_file(load_file(VERSION_1), tmp_path / "a.gstraj", file.metadata() | change)
    with pytest.raises(InputError, match=cause):
        gsjepa.open(tmp_path / "a.gstraj")


def test_a_file_replaced_while_open_is_not_misread(tmp_path, cloud):
    gsjepa.save([cloud(seed=0), cloud(seed=1)], path := tmp_path / "a.gstraj")
    scene = gsjepa.open(path)
    gsjepa.save([cloud(30), cloud(31)], path)
    with pytest.raises(InputError, match=r"a\.gstraj has changed"):
        scene[1]
