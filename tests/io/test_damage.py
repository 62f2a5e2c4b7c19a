import gzip
import struct
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
import torch
from gaussforge import GaussForge
from hypothesis import given
from hypothesis import strategies as st

import gsjepa
from gsjepa import InputError
from gsjepa.io import SUFFIXES

PACKED = ["splat", "ksplat", "compressed.ply", "sog", "spz"]
KINDS = ["ply", "text.ply", "gstraj", "npz", "zipped.npz", "pt", *PACKED]


@pytest.fixture(scope="module")
def samples(tmp_path_factory, cloud, ply_columns, write_ply):
    folder, g = tmp_path_factory.mktemp("samples"), cloud(8, degree=1, ids=np.arange(8))
    gsjepa.save(g, folder / "a.ply")
    gsjepa.save([g, g.replace(means=g.means + torch.eye(8, 3))], folder / "a.gstraj")
    write_ply(folder / "a.text.ply", ply_columns(g), text=True)
    logs, logits = g.scales.log(), g.opacities.logit()
    params = {
        "rgb_colors": g.colors,
        "unnorm_rotations": g.quats,
        "log_scales": logs,
        "logit_opacities": logits,
    }
    np.savez(folder / "a.npz", means3D=np.stack([g.means] * 2), **params)
    np.savez_compressed(folder / "a.zipped.npz", means3D=np.stack([g.means] * 2), **params)
    torch.save(
        {"splats": {"means": g.means, "quats": g.quats, "scales": logs, "opacities": logits}}, folder / "a.pt"
    )
    plain = write_ply(folder / "plain.ply", ply_columns(g)).read_bytes()
    for kind in PACKED:
        (folder / f"a.{kind}").write_bytes(GaussForge().convert(plain, "ply", kind)["data"])
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_the_undamaged_samples_open(samples, kind):
    assert int(gsjepa.open(samples / f"a.{kind}")[-1].valid.sum()) == 8


@pytest.mark.parametrize("kind", KINDS)
@given(random=st.randoms(use_true_random=True))
def test_a_file_cut_or_changed_anywhere_is_a_scene_or_an_input_error(samples, kind, random):
    whole, path = (samples / f"a.{kind}").read_bytes(), samples / f"damaged.{kind}"
    at = random.randrange(len(whole))
    for data in (whole[:at], whole[:at] + random.randbytes(1) + whole[at + 1 :]):
        path.write_bytes(data)
        try:
            frames = list(gsjepa.open(path))
        except InputError as error:
            assert path.name in str(error)
            assert "\n" not in str(error)
        else:
            assert all(g.covars.shape == (len(g), 3, 3) and g.means[g.valid].isfinite().all() for g in frames)


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_short_says_so(samples, tmp_path, kind):
    (tmp_path / f"a.{kind}").write_bytes((samples / f"a.{kind}").read_bytes()[:-75])
    with pytest.raises(InputError, match="cut short"):
        gsjepa.open(tmp_path / f"a.{kind}")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<!DOCTYPE html>", "web page"),
        (b"Notes on the experiment, part 1\n" * 200, ""),
    ],
    ids=["empty", "pointer", "page", "text"],
)
def test_what_is_not_a_scene_is_refused(tmp_path, suffix, content, cause):
    (tmp_path / f"a{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"a{suffix} .*{cause}"):
        gsjepa.open(tmp_path / f"a{suffix}")


def points(encoding, count):
    columns = "".join(f"property float {axis}\n" for axis in "xyz")
    return f"ply\nformat {encoding} 1.0\nelement vertex {count}\n{columns}end_header\n1 2 3\n".encode()


CLAIMS = {
    "huge.ply": (points("binary_little_endian", 10**12), "limit is 200,000,000"),
    "short.ply": (points("binary_little_endian", 10**8), "cut short"),
    "text.ply": (points("ascii", 10**8), "cut short"),
    "header.ply": (b"ply\n" + b"comment\n" * 2**18, "limit of 1,048,576"),
    "a.spz": (gzip.compress(struct.pack("<4sIIBBBB", b"NGSP", 2, 10**8, 3, 12, 0, 0)), "cut short"),
    "a.gstraj": (struct.pack("<Q", 2**40) + b"{}", "limit is 100,000,000"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_header_that_claims_too_much_takes_no_memory(tmp_path, name):
    content, cause = CLAIMS[name]
    (tmp_path / name).write_bytes(content)
    with suppress(InputError):
        gsjepa.open(tmp_path / name)  # imports the reader
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            gsjepa.open(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
