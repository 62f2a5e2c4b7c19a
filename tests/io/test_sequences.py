import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import gsjepa
from gsjepa import InputError
from gsjepa.io import cache, opening


@pytest.fixture
def frames(tmp_path, cloud):
    """Writes files whose numbers of Gaussians are 1, 2, 3... in the order named."""

    def write(*names):
        for count, name in enumerate(names, 1):
            gsjepa.save(cloud(count), tmp_path / name)
        return [tmp_path / name for name in names]

    return write


def counts(source):
    return [len(frame) for frame in gsjepa.open(source)]


@pytest.mark.parametrize(
    "names",
    [
        ["f1.ply", "F2.PLY", "f10.ply"],
        ["t_0.25.ply", "t_0.5.ply", "t_1.ply"],
        ["step_9_loss_0.9.ply", "step_10_loss_0.5.ply", "step_11_loss_0.5.ply"],
        ["1.gstraj", "2.gstraj", "10.gstraj"],
        [f"point_cloud/iteration_{n}/point_cloud.ply" for n in (500, 7000, 30000)],
        [f"{n}/export_30000.ply" for n in (1, 2, 10)],
        [f"frame{n}/point_cloud/iteration_150/point_cloud.ply" for n in (1, 2, 10)],
    ],
)
def test_a_folder_opens_in_natural_order_past_stray_files(tmp_path, frames, names):
    frames(*names)
    for stray in (
        "cameras.json",
        "cfg_args",
        ".DS_Store",
        "._f1.ply",
        "input.ply",
        "chkpnt7000.pth",
        "meta.json",
    ):
        (tmp_path / stray).write_text("stray")
    assert counts(tmp_path) == [1, 2, 3]


def test_globs_and_lists(tmp_path, frames):
    paths = frames("f_1.ply", "f_2.ply", "f_10.ply")
    (tmp_path / "cfg_args").write_text("stray")
    assert counts(tmp_path / "*") == counts(str(tmp_path / "f_*.ply")) == [1, 2, 3]
    assert counts(sorted(tmp_path.iterdir())) == counts(sorted(paths)) == counts(set(paths)) == [1, 2, 3]
    assert counts(paths[::-1]) == [3, 2, 1]


def test_a_stray_scene_does_not_upset_a_pattern_or_a_shells_order(tmp_path, frames):
    frames("f_1.ply", "f_2.ply", "f_10.ply", "input.ply")
    assert counts(tmp_path / "*.ply") == [1, 2, 3]
    assert "left out: input.ply" in gsjepa.open(tmp_path / "*.ply")[0].notes[0]
    assert counts(sorted(tmp_path.iterdir())) == [1, 2, 3, 4]
    assert "not numbered alike" in gsjepa.open(sorted(tmp_path.iterdir()))[0].notes[0]


@pytest.mark.parametrize(("one", "other"), [("pred_", "true_"), ("cam0_", "cam1_")])
def test_two_sequences_are_both_named_with_a_pattern_that_works(tmp_path, frames, one, other):
    frames(*(f"{prefix}{n}.ply" for prefix in (one, other) for n in (1, 2, 3)))
    with pytest.raises(InputError, match=f"{one}1.ply to {one}3.ply and {other}1.ply") as caught:
        gsjepa.open(tmp_path)
    assert counts(str(caught.value).split("'")[1]) == [1, 2, 3]


def test_a_listed_folder_is_one_frame_only_if_it_holds_snapshots(tmp_path, frames):
    frames("a/splat_7000.ply", "a/splat_30000.ply", "walk/1.ply", "walk/2.ply")
    scene = gsjepa.open([tmp_path / "a", tmp_path / "walk"])
    assert len(scene[0]) == 2
    with pytest.raises(InputError, match="walk is a sequence of 2 frames"):
        scene[1]
    with pytest.raises(InputError, match="rendr does not exist"):
        gsjepa.open([tmp_path / "rendr", tmp_path / "walk"])
    with pytest.raises(InputError, match="folders in it: a, walk"):
        gsjepa.open(tmp_path)


def test_a_gap_in_the_numbers_is_noted(tmp_path, frames):
    frames("1.ply", "2.ply", "3.ply", "5.ply")
    assert "missing between 3.ply and 5.ply" in gsjepa.open(tmp_path)[0].notes[0]


def test_broken_and_vanished_frames_are_named_and_the_others_open(tmp_path, frames):
    paths = frames("0.ply", "1.ply", "2.ply", "3.ply")
    whole = paths[0].read_bytes()
    paths[0].write_bytes(whole[:-1])
    scene = gsjepa.open(tmp_path)
    paths[2].unlink()
    for index, cause in ((0, "0.ply ends after 0 of 1"), (2, "2.ply does not exist")):
        with pytest.raises(InputError, match=cause):
            scene[index]
    assert (len(scene[1]), len(scene[3])) == (2, 4)
    paths[0].write_bytes(whole)
    assert len(scene[0]) == 1


def test_opening_reads_one_frame_and_threads_read_each_once(tmp_path, frames, monkeypatch):
    paths, read, real = frames(*(f"{n}.ply" for n in range(5))), [], opening.read_file
    monkeypatch.setattr(opening, "read_file", lambda path: read.append(path) or real(path))
    scene = gsjepa.open(tmp_path)
    assert read == paths[:1]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(scene.__getitem__, sorted(list(range(5)) * 8)))
    assert sorted(read) == paths


def test_the_cache_keeps_the_latest_frames_within_its_budget():
    class Frame:
        nbytes = cache.BUDGET_BYTES // 4

    loaded = []
    frames = cache.cached_frames(9, lambda index: loaded.append(index) or Frame())
    for index in (0, 1, 2, 0, 3, 0, 1):
        frames[index]
    assert loaded == [0, 1, 2, 3, 1]
    held = [frames[index] for index in range(4, 9)]
    assert frames[4] is held[0]
    del held
    kept = weakref.ref(frames[1])
    del frames
    cache.cached_frames(1, Frame)
    assert kept() is None  # nobody could ask for it again


@pytest.mark.parametrize(
    ("name", "cause"), [("", "holds no scene"), ("gone.ply", "does not exist"), ("*.ply", "matches no")]
)
def test_nothing_to_open(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        gsjepa.open(tmp_path / name)


@pytest.mark.parametrize("pattern", ["take [v2]/*.ply", "take [v2]/f[12].ply", "take*/*.ply", "**/f?.ply"])
def test_a_pattern_works_in_a_folder_with_brackets_in_its_name(tmp_path, frames, pattern, monkeypatch):
    frames("take [v2]/f1.ply", "take [v2]/f2.ply")
    monkeypatch.chdir(tmp_path)
    assert counts(pattern) == counts(tmp_path / pattern) == [1, 2]
