"""Clean input, other people's ways to split and merge, and rows that only their neighbours explain."""

import numpy as np
import pytest
import torch

import gsjepa
from gsjepa.geometry.rotations import quat_to_matrix, rotate
from gsjepa.matching import score, true_lineage
from gsjepa.worlds import demo
from gsjepa.worlds.densify import hide
from gsjepa.worlds.row_edits import joined, merge


def rows_of(events):
    return {(event.kind, event.sources, event.targets) for event in events}


@pytest.mark.parametrize("gap", [0.02, 0.1, 0.2, 0.4])
@pytest.mark.parametrize("size", [0.1, 0.25])
def test_an_exact_merge_is_found_however_near_its_parents(cloud, gap, size):
    means = np.indices((4, 3, 3)).reshape(3, -1).T + np.random.default_rng(0).normal(0, 0.1, (36, 3))
    means[1] = means[0] + [gap, 0, 0]
    a = cloud(36).replace(means=means.astype(np.float32), scales=torch.full((36, 3), size), ids=np.arange(36))
    a = a.replace(colors=a.colors[[0, 0, *range(2, 36)]])
    b = joined(hide(a[2:]), hide(merge(a[:1], a[1:2])))
    assert rows_of(gsjepa.match(hide(a), b).events) == {("merge", (0, 1), (34,))}


@pytest.mark.parametrize(
    ("sigmas", "shrink", "fade"),
    [((1, -1), 1.6, 1), ((1, -1), 2, 0.5), ((0, 0), 1, 1), ((0, 0), 1.1, 0.5), ((0, 1.5), 1, 1)],
    ids=["along the axis", "fainter", "clone in place", "relocated", "clone beside its parent"],
)
def test_finds_splits_made_in_other_ways(cloud, sigmas, shrink, fade):
    a = cloud(600)
    a = a.replace(scales=2 * a.scales)
    parents, b = a[:20], a[20:]
    longest = parents.scales * torch.eye(3)[parents.scales.argmax(1)]
    axes = rotate(quat_to_matrix(parents.quats), longest)
    child = parents.replace(scales=parents.scales / shrink, opacities=parents.opacities * fade)
    for sigma in sigmas:
        b = joined(b, child.replace(means=parents.means + sigma * axes))
    truth = {("split", (row,), (580 + row, 600 + row)) for row in range(20)}
    assert len(rows_of(gsjepa.match(a, b).events) & truth) >= 19


@pytest.mark.parametrize("frame", [2, 5, 20, 26, 56])
def test_finds_every_event_of_the_demo(frame):
    a, b = demo()[frame : frame + 2]
    assert set(score(gsjepa.match(a, b), true_lineage(a, b)).f1.values()) == {1}


@pytest.mark.parametrize("frame", [3, 12, 30])
def test_rows_in_another_bodys_patch_follow_their_own(frame):
    a, b = demo()[frame : frame + 2]
    counts = gsjepa.match(hide(a), hide(b)).events.counts()
    assert counts["birth"] <= 6 and counts["death"] <= 6  # 4 of each are true


def test_twins_that_move_together_do_not_change_sides(cloud):
    draw, rows = np.random.default_rng(0), np.arange(500).repeat(2)
    twins = cloud(500)[rows]
    a = twins.replace(means=twins.means + torch.from_numpy(draw.normal(0, 3e-4, (1000, 3))).float())
    b = a.replace(means=a.means + torch.from_numpy(draw.normal(0, 5e-3, (500, 3))[rows]).float())
    order = draw.permutation(1000)
    assert (gsjepa.match(a[order], b).successors.numpy() == order).mean() > 0.98


@pytest.mark.parametrize("clones", [0, 60])
def test_newborn_rows_among_near_copies_are_not_taken_for_clones_but_many_clones_are(cloud, clones):
    draw, rows = np.random.default_rng(0), np.r_[:2500, :400]

    def jittered(state, noise):
        sizes = state.scales * torch.from_numpy(draw.normal(0, 0.02, (len(state), 3))).exp()
        means = state.means + torch.from_numpy(draw.normal(0, noise, (len(state), 3))).float()
        return state.replace(means=means, scales=sizes)

    capture = jittered(cloud(2500)[rows], 5e-3)[draw.permutation(len(rows))]
    later = jittered(capture[np.r_[: len(rows), 100 : 100 + clones]], 2e-3)
    splits = gsjepa.match(capture[100:], later).events.counts()["split"]
    assert splits >= 0.9 * clones if clones else splits <= 10  # about 28 look like clones
