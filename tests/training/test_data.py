from collections import Counter

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gsjepa import InputError, Trajectory, save
from gsjepa.model.default.observation import observe
from gsjepa.progress import silent
from gsjepa.scene import LazyFrames
from gsjepa.training.cutting import cut_into_episodes
from gsjepa.training.episodes import spread_sample
from gsjepa.training.generated import generated_episodes
from gsjepa.training.sampling import Sampler, step_route
from gsjepa.training.settings import changed, preset
from gsjepa.training.user_scenes import open_scenes, scene_episodes
from gsjepa.worlds.table5 import paper_world, refining_world, table5


def test_an_epoch_of_the_paper_preset_sees_every_full_window_once():
    settings = changed(preset("paper"), {"data": {"scenes": 5}}, "")
    sampler, random = Sampler(generated_episodes(settings)[0], settings, 0, 1), np.random.default_rng(0)
    batches = [[(id(episode), at) for episode, at, _ in sampler(step, 8, random)] for step in range(4)]
    assert list(map(len, batches)) == [48, 17, 48, 17]
    assert len({*batches[0], *batches[1]}) == len({*batches[2], *batches[3]}) == 5 * 13
    assert {at for _, at in batches[0] + batches[1]} == set(range(3, 16))
    assert batches[0] != batches[2]


def test_processes_share_an_epoch_between_them(tiny):
    settings = tiny("paper", batch=40, data={"scenes": 2})
    scenes, random = generated_episodes(settings)[0], np.random.default_rng(0)
    samples = [sample for rank in range(3) for sample in Sampler(scenes, settings, rank, 3)(0, 4, random)]
    assert len({(id(episode), at) for episode, at, _ in samples}) == len(samples) == 2 * 17


def test_the_papers_horizons_take_turns():
    routes = [step_route(preset("paper").data, 0, step) for step in range(400)]
    assert list(map(sum, routes)) == [1, 2, 4, 8] * 100
    assert all(35 < Counter(routes)[route] < 65 for route in [(2, 2), (1, 1, 2), (4, 4), (2, 2, 4)])


def test_a_single_scene_is_validated_on_frames_that_training_never_sees(tiny):
    ((seen,),), ((held,),) = scene_episodes([paper_world()[:20]], tiny(), silent)
    assert seen.times.tolist() == list(range(17))
    assert held.contexts == range(16, 19)


def test_several_scenes_are_held_out_whole(tiny):
    scenes = [table5(seed, frames=5 + seed).scene for seed in range(7)]
    splits = scene_episodes(scenes, tiny(data={"held_out": 0.3}), silent)
    training, held_out = ([len(episode.times) for (episode,) in split] for split in splits)
    assert len(held_out) == 2
    assert sorted(training + held_out) == list(range(5, 12))


def test_shuffled_rows_without_ids_give_the_true_tracks(tiny, batch_of):
    scene, random = table5(2, frames=12).scene, np.random.default_rng(0)
    shuffled = Trajectory(
        frame[np.arange(18) if time == 5 else random.permutation(18)].replace(ids=None)
        for time, frame in enumerate(scene)
    )
    batch = batch_of([shuffled], tiny(), 5, 4)
    assert_close(batch.window().means[:, 3], scene[2].means)
    assert_close(batch.truth(4)[0], scene[9].means)


def test_plans_follow_splits_and_merges_to_their_descendants(tiny, batch_of):
    scene = refining_world(0)[:10]
    heirs = {row: {own} for row, own in enumerate(scene[5].ids.tolist())}
    for frame in scene[6:9]:
        columns = (x.tolist() for x in (frame.ids, frame.extras["parent_a"], frame.extras["parent_b"]))
        lineage = list(zip(*columns, strict=True))
        heirs = {row: {ids[0] for ids in lineage if old & set(ids)} for row, old in heirs.items()}
    batch = batch_of([scene], tiny(), 5, 3)
    plan, truth = batch.plans(3)["gaussians"], scene[8]
    targets = (batch.truth(3)[0][plan.targets, None] - truth.means).norm(dim=-1).argmin(1)
    found = set(zip(plan.sources.tolist(), truth.ids[targets].tolist(), strict=True))
    assert max(map(len, heirs.values())) > 1
    assert found == {(row, own) for row, ids in heirs.items() for own in ids}


def test_a_newborn_goes_to_a_reserved_slot_of_its_group(tiny, batch_of):
    scene = Trajectory(frame[: 17 if time < 7 else 18] for time, frame in enumerate(paper_world()[:10]))
    batch = batch_of([scene], tiny(model={"existence": True, "slots": 2}), 5, 3)
    assert batch.plans(1)["gaussians"].existence(23)[17:].tolist() == [0] * 6
    plan = batch.plans(3)["gaussians"]
    assert plan.existence(23)[17:].tolist() == [0, 0, 0, 0, 1, 0]
    assert_close(batch.truth(3)[0][plan.targets[plan.sources == 21]], scene[8].means[17:])


def test_rows_that_are_not_valid_are_never_used(tiny, batch_of):
    frames = list(paper_world()[:10])
    scales = frames[7].scales.clone()
    scales[4] = np.nan
    frames[7] = frames[7].replace(scales=scales)
    batch = batch_of([Trajectory(frames)], tiny(), 5, 3)
    assert 4 not in batch.plans(2)["gaussians"].sources
    assert all(values.isfinite().all() for values in batch.tracks.values())


@pytest.mark.parametrize("ids", [True, False])  # cut whole, or a context frame at a time
@pytest.mark.parametrize(
    "kept", [[0, 1, 3, 4, 5, 8, 9, 10, 11, 13, 14], [0, 2, 4, 5, 7, 9, 11, 12, 14, 15, 16]]
)
def test_uneven_frames_reach_the_encoder_as_they_do_in_a_forecast(tiny, batch_of, kept, ids):
    whole, settings = table5(3).scene, tiny()
    scene = Trajectory([whole[time] if ids else whole[time].replace(ids=None) for time in kept], kept)
    batch = batch_of([scene], settings, 8, 2)
    seen = observe(scene[:9][-settings.model.context :], settings.model.context, torch.device("cpu"), False)
    for name in ("lengths", "shifts", "turns"):
        assert_close(getattr(batch.window(), name), getattr(seen.window, name))
    lengths = (window.wobbles.norm(dim=-1) for window in (batch.window(), seen.window))
    assert_close(next(lengths)[seen.anchors], next(lengths))
    assert batch.times.tolist() == [[kept[8] + step * seen.interval for step in range(3)]]
    assert_close(batch.truth(2)[0], scene[10].means)


def test_steady_motion_with_dropped_frames_has_equal_steps(tiny, batch_of):
    frame, times = paper_world()[0], [0, 1, 2, 4, 5, 6, 9, 10, 11]
    scene = Trajectory([frame.replace(means=frame.means + 0.01 * time) for time in times], times)
    assert_close(batch_of([scene], tiny(), 7, 1).window().shifts, torch.full((3, 7, 3), 0.01))


def test_each_frame_is_read_once_and_a_nan_harmonic_still_counts(tiny):
    frames, reads = list(paper_world()), Counter()
    sh = torch.zeros(18, 3, 3).index_fill(0, torch.tensor([4]), np.nan)

    def load(index):
        reads[index] += 1
        return frames[index].replace(ids=None, sh=sh)

    scene = Trajectory(LazyFrames(len(frames), load))
    episodes = cut_into_episodes(scene, tiny(), 100, 100, np.random.default_rng(0))
    assert set(reads.values()) == {1}
    assert {len(episode.tracks) for episode in episodes} == {17}


@pytest.mark.parametrize("rows", [500, 50_000])
def test_a_sample_has_every_group_however_small(rows):
    labels = np.r_[np.zeros(rows, int), 7, 10**9, 10**9]
    sample = spread_sample(labels, 20, np.random.default_rng(0))
    assert len(set(sample)) == 20
    assert set(labels[sample]) == {0, 7, 10**9}


def test_paths_name_scenes_as_a_shell_gives_them(tmp_path):
    save(table5(frames=4).scene, tmp_path / "frames")
    for frames in (5, 6):
        save(table5(frames=frames).scene, tmp_path / "many" / f"{frames}.gstraj")
    assert list(map(len, open_scenes(sorted(tmp_path.glob("frames/*.ply"))))) == [4]
    paths = [tmp_path / "many", tmp_path / "frames", tmp_path / "many" / "5.gstraj"]
    assert list(map(len, open_scenes(paths))) == [5, 6, 4]


def test_a_scene_that_is_too_short_is_named(tiny):
    with pytest.raises(InputError, match="Table 5 world has 3 frames, and training needs 4"):
        scene_episodes([table5(frames=3).scene], tiny(), silent)
