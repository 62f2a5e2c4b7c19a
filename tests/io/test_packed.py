import gzip
import json
import struct
import zipfile

import numpy as np
import pytest
import torch
from gaussforge import GaussForge
from PIL import Image
from scipy.spatial import KDTree
from torch.testing import assert_close

import gsjepa
from gsjepa import InputError


def assert_agree(read, reference, sh=0.07, share=1.0):
    """Within 8-bit quantisation, in any row order."""
    assert len(read) == len(reference)
    read = read[KDTree(read.means).query(reference.means)[1]]
    errors = {
        "means": (read.means - reference.means).abs().amax(1) < 0.01,
        "covars": (read.covars - reference.covars).norm(dim=(1, 2))
        < 0.08 * reference.covars.norm(dim=(1, 2)),
        "opacities": (read.opacities - reference.opacities).abs() < 0.005,
        "colors": (read.colors - reference.colors).abs().amax(1) < 0.01,
    }
    if sh:
        errors["sh"] = (read.sh - reference.sh).abs().amax((1, 2)) < sh
    assert not [name for name, close in errors.items() if close.double().mean() < share]


@pytest.mark.parametrize("kind", ["splat", "ksplat", "sog"])
def test_what_gaussforge_packs_agrees_with_the_ply(tmp_path, cloud, ply_columns, write_ply, kind):
    g = cloud(60, degree=3)
    packed = GaussForge().convert(write_ply(tmp_path / "a.ply", ply_columns(g)).read_bytes(), "ply", kind)
    (path := tmp_path / f"b.{kind.upper()}").write_bytes(packed["data"])
    # gaussforge 0.6 orders a .ksplat's harmonics otherwise than the format's own viewer does.
    assert_agree(gsjepa.open(path)[0], g, sh=kind == "sog" and 0.07)


def test_what_gsplat_compresses_agrees_with_its_source(tmp_path, cloud):
    from gsplat import export_splats

    g, path = cloud(600, degree=3), tmp_path / "a.compressed.ply"
    dc = (g.colors[:, None] - 0.5) / 0.28209479177
    export_splats(
        g.means, g.scales.log(), g.quats, g.opacities.logit(), dc, g.sh, "ply_compressed", str(path)
    )
    assert_agree(gsjepa.open(path)[0], g, sh=0.02)


@pytest.mark.parametrize("name", [".compressed.ply", ".sog", "_v3.spz", "_v4.spz"])
def test_encodings_of_a_real_scene_agree(data, name):
    read, reference = (gsjepa.open(data / "formats" / f"playbot31k{end}")[0] for end in (name, ".ply"))
    if name.endswith(".spz"):  # which holds no harmonic beyond 1
        reference = reference.replace(sh=reference.sh.clamp(-1, 1))
    assert_agree(read, reference, share=0.99)


def test_an_older_spz_agrees_with_its_ply(data):
    assert_agree(*(gsjepa.open(data / "formats" / name)[0] for name in ("train3.spz", "train3.ply")))


def test_the_older_compressed_layout_has_plain_colours(tmp_path):
    ranges = [f"{end}_{kind}{axis}" for kind in ("", "scale_") for end in ("min", "max") for axis in "xyz"]
    header = "ply\nformat binary_little_endian 1.0\nelement chunk 1\n"
    header += "".join(f"property float {name}\n" for name in ranges) + "element vertex 1\n"
    header += "".join(f"property uint packed_{name}\n" for name in ("position", "rotation", "scale", "color"))
    chunk = struct.pack("<12f", -1, -2, -3, 1, 2, 3, -2, -2, -2, 0, 0, 0)
    row = struct.pack("<4I", 0x7FF << 21, 2 << 30 | 512 << 20 | 512 << 10 | 512, 0x7FF, 0xFF003366)
    (tmp_path / "a.ply").write_bytes(f"{header}end_header\n".encode() + chunk + row)
    g = gsjepa.open(tmp_path / "a.ply")[0]
    values = torch.cat([g.means[0], g.quats[0], g.scales[0].log(), g.colors[0], g.opacities])
    assert_close(values, torch.tensor([1, -2, -3, 0, 0, 1, 0, -2, -2, 0, 1, 0, 0.2, 0.4]), atol=1e-3, rtol=0)


def write_spz(path, version=2, extension=b""):
    """One Gaussian at (1, -2, 3), whose 15 harmonics are all 0.5."""
    position = struct.pack("<3e", 1, -2, 3)
    if version > 1:
        position = b"".join((x << 12).to_bytes(3, "little", signed=True) for x in (1, -2, 3))
    header = struct.pack("<4sIIBBBB", b"NGSP", version, 1, 3, 12, 2 * bool(extension), 0)
    path.write_bytes(
        gzip.compress(
            header + position + bytes([255, *[128] * 3, *[160] * 3, *[191] * 3, *[192] * 45]) + extension
        )
    )
    return path


@pytest.mark.parametrize("version", [1, 2])
def test_spz_turns_into_ply_axes_with_its_harmonics(tmp_path, version):
    from gsplat.cuda._torch_impl import _spherical_harmonics

    g, flip = gsjepa.open(write_spz(tmp_path / "a.spz", version))[0], torch.tensor([1.0, -1, -1])
    assert g.means.tolist() == [[1, 2, -3]]
    assert_close(g.quats, torch.tensor([[0.5, 0.5, -0.5, -0.5]]), atol=0.01, rtol=0)
    directions = torch.randn(50, 3, generator=torch.Generator().manual_seed(0))

    def seen(sh, directions):
        return _spherical_harmonics(3, directions, torch.cat([torch.zeros(1, 3), sh]).expand(50, 16, 3))

    assert_close(seen(g.sh[0], directions * flip), seen(torch.full((15, 3), 0.5), directions))


def test_spz_that_names_its_axes_is_believed(tmp_path):
    right_down_forward = struct.pack("<III", 0xADBE0003, 4, 6)
    assert gsjepa.open(write_spz(tmp_path / "a.spz", 2, right_down_forward))[0].means.tolist() == [[1, -2, 3]]


def test_a_newer_spz_is_refused(tmp_path):
    with pytest.raises(InputError, match="version 5, newer"):
        gsjepa.open(write_spz(tmp_path / "a.spz", 5))


def test_ksplat_positions_are_offsets_from_full_and_partial_buckets(tmp_path):
    header = struct.pack("<BB2xIIIIH14xff", 0, 1, 1, 1, 3, 3, 2, -1, 1).ljust(4096, b"\0")
    section = struct.pack("<IIIIfH2xIIIIH", 3, 3, 2, 2, 4.0, 12, 1000, 0, 1, 1, 1).ljust(1024, b"\0")
    buckets = struct.pack("<I6f", 1, 10, 0, 0, 0, 20, 0)
    row = struct.pack("<3H7e13B", 1000, 1500, 0, 1, 2, 3, 1, 0, 0, 0, *[255] * 4, 255, 255, 255, *[0] * 6)
    (tmp_path / "a.ksplat").write_bytes(header + section + buckets + 3 * row)
    g = gsjepa.open(tmp_path / "a.ksplat")[0]
    assert_close(g.means, torch.tensor([[10.0, 1, -2], [10, 1, -2], [0, 21, -2]]))
    assert_close(g.sh[2], torch.tensor([[1.0, -1, -1]] * 3))


@pytest.mark.parametrize("form", ["folder", "meta.json", "zip"])
def test_sog_version_1_opens_in_every_form(tmp_path, form):
    pixels = {
        "l": (255, 0, 0, 255),
        "u": (255, 0, 0, 255),
        "q": (128, 128, 128, 253),
        "s": (0, 255, 0, 255),
        "c": (255, 0, 0, 0),  # colour must survive an alpha of 0
    }
    (folder := tmp_path / "scene").mkdir()
    for name, pixel in pixels.items():
        Image.new("RGBA", (2, 2), pixel).save(folder / f"{name}.webp", lossless=True, exact=True)
    meta = {
        "means": {"shape": [3, 3], "mins": [-1] * 3, "maxs": [2] * 3, "files": ["l.webp", "u.webp"]},
        "quats": {"files": ["q.webp"]},
        "scales": {"mins": [-3] * 3, "maxs": [0] * 3, "files": ["s.webp"]},
        "sh0": {"mins": [0] * 4, "maxs": [1] * 4, "files": ["c.webp"]},
    }
    (folder / "meta.json").write_text(json.dumps(meta))
    with zipfile.ZipFile(tmp_path / "a.sog", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"scene/{path.name}")
    g = gsjepa.open({"folder": folder, "meta.json": folder / "meta.json", "zip": tmp_path / "a.sog"}[form])[0]
    assert len(g) == 3
    values = torch.cat([g.means[2], g.quats[2], g.scales[2].log(), g.colors[2], g.opacities[2:]])
    expected = [np.e**2 - 1, 1 - np.e, 1 - np.e, 0, 1, 0, 0, -3, 0, -3, 0.782, 0.5, 0.5, 0.5]
    assert_close(values, torch.tensor(expected), atol=4e-3, rtol=0)


def test_a_sog_codebook_may_start_with_null(tmp_path, cloud, ply_columns, write_ply):
    ply = write_ply(tmp_path / "a.ply", ply_columns(cloud(60))).read_bytes()
    (tmp_path / "a.sog").write_bytes(GaussForge().convert(ply, "ply", "sog")["data"])
    with zipfile.ZipFile(tmp_path / "a.sog") as archive:
        archive.extractall(tmp_path / "b")
    meta = json.loads((tmp_path / "b/meta.json").read_text())
    meta["scales"]["codebook"] = [None, *[-3] * 255]
    (tmp_path / "b/meta.json").write_text(json.dumps(meta))
    Image.new("RGBA", (8, 8), (0, 1, 0, 255)).save(tmp_path / "b" / meta["scales"]["files"][0], lossless=True)
    assert_close(gsjepa.open(tmp_path / "b")[0].scales.log(), torch.full((60, 3), -3.0))


def test_relatives_of_sog_are_refused_by_name(tmp_path, cloud):
    for part in ("0_0", "0_1"):
        gsjepa.save(cloud(), tmp_path / part / "a.ply")
    (tmp_path / "lod-meta.json").write_text("{}")
    with pytest.raises(InputError, match="streamed SOG"):
        gsjepa.open(tmp_path)
    (tmp_path / "meta.json").write_text(json.dumps({"means": {"shape": [4, 3]}}))
    with pytest.raises(InputError, match="PNG compression"):
        gsjepa.open(tmp_path / "meta.json")
