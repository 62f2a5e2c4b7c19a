"""The toys at rest, each about its own origin, with +y up."""

import math

import torch

from gsjepa.scene import Gaussians
from gsjepa.worlds.row_edits import joined
from gsjepa.worlds.toybox.surfaces import ball, lathed, leaf, plate

_QUARTER = math.pi / 2
_WHITE, _INK, _RED, _ORANGE = "#fbf7ee", "#1b1d29", "#ee3f3f", "#ff8419"
_YELLOW, _GREEN, _BLUE, _VIOLET, _PINK = "#ffd23f", "#4fc463", "#35b5f5", "#8a63f0", "#ff7ab8"


def floor() -> Gaussians:
    """A round chequered mat."""
    mat = plate(lambda x, y: x.hypot(y) < 1.45, 0.09, reach=1.5).placed(turn=(-_QUARTER, 0, 0))
    dark = (mat.points[:, ::2] / 0.54).floor().sum(1) % 2 == 0
    rim = lathed([(1.5, 0), (1.49, 0.04), (1.43, 0.045)], 0.055)
    return joined(mat.painted("#6d819e", (dark, "#4b5b76")), rim.painted("#a9b8cf"))


def rocket() -> Gaussians:
    """Its nose points along +y."""
    outline = [(0, -0.42), (0.12, -0.42), (0.18, -0.2), (0.2, 0), (0.18, 0.2), (0.12, 0.4), (0, 0.6)]
    hull = lathed(outline, 0.034)
    x, y, _ = hull.points.unbind(1)
    porthole = x.hypot(y - 0.08)
    marks = (y > 0.3, _RED), (y < -0.35, _INK), (porthole < 0.115, _INK), (porthole < 0.08, _BLUE)
    fin = plate(
        lambda x, y: (x > 0.15) & (x < 0.38) & (y < -0.08 - 5 * (x - 0.15) ** 2) & (y > -0.25 - 0.8 * x),
        0.032,
    )
    fins = (fin.placed(turn=(0, k * _QUARTER, 0)).painted(_RED, shading=0.1) for k in range(4))
    return joined(hull.painted(_WHITE, *marks), *fins)


def fish() -> Gaussians:
    """A clownfish, whose head points along +x."""
    outline = [
        (0.05, -0.42),
        (0.1, -0.32),
        (0.2, -0.15),
        (0.25, 0.05),
        (0.235, 0.22),
        (0.15, 0.38),
        (0, 0.47),
    ]
    trunk = lathed(outline, 0.031).placed(turn=(0, 0, -_QUARTER)).stretched((1, 1, 0.58))
    x, y, _ = trunk.points.unbind(1)
    stripe = ((x + 0.6 * y**2)[:, None] - torch.tensor([0.2, -0.07, -0.37])).abs().amin(1)
    skin = trunk.painted(_ORANGE, (stripe < 0.065, _INK), (stripe < 0.045, _WHITE), shading=0.16)
    tail = plate(lambda x, y: (y.abs() < 0.04 - 0.8 * (x + 0.4)) & ((x + 0.4).hypot(y) < 0.28), 0.028)
    rim = (tail.points - torch.tensor([-0.4, 0, 0])).norm(dim=1) > 0.245
    fins = (
        leaf(length, 0.17, 0.03).placed((x, y, z), turn).painted("#f2620f", shading=0.05)
        for length, (x, y, z), turn in [
            (0.34, (0.18, 0.22, 0), (0, 0, 2.8)),
            (0.24, (-0.1, 0.19, 0), (0, 0, 3.0)),
            (0.24, (0.0, -0.2, 0), (0, 0, -2.6)),
            (0.2, (0.13, -0.06, 0.14), (0, -2.5, 0)),
            (0.2, (0.13, -0.06, -0.14), (0, 2.5, 0)),
        ]
    )
    eyes = (ball(0.03, 0.02).placed((0.35, 0.06, z)).painted(_INK) for z in (-0.1, 0.1))
    return joined(skin, tail.painted(_ORANGE, (rim, _WHITE), shading=0.05), *fins, *eyes)


def die() -> Gaussians:
    half, pitch = 0.24, 0.15
    face = plate(lambda x, y: x.abs().maximum(y.abs()) < half, 2 * half / 16)
    corners = [(-1, -1), (1, 1), (-1, 1), (1, -1), (-1, 0), (1, 0)]
    turns = [(0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (1, 0, 0), (2, 0, 0)]
    faces = []
    for count, (x, y, z) in enumerate(turns, 1):
        pips = pitch * torch.tensor(corners[: count // 2 * 2] + [(0, 0)] * (count % 2))
        marked = torch.cdist(face.points[:, :2], pips).amin(1) < 0.055
        side = face.placed((0, 0, half)).placed(turn=(x * _QUARTER, y * _QUARTER, z * _QUARTER))
        faces.append(side.painted("#22bfae", (marked, _WHITE), shading=0.3))
    return joined(*faces)


def top() -> Gaussians:
    """It stands on its tip, at the origin."""
    outline = [
        (0, 0),
        (0.08, 0.14),
        (0.3, 0.3),
        (0.32, 0.36),
        (0.24, 0.43),
        (0.035, 0.47),
        (0.035, 0.68),
        (0, 0.7),
    ]
    shell = lathed(outline, 0.036)
    x, y, z = shell.points.unbind(1)
    swirl = (3 * x.atan2(z) + 7 * x.hypot(z)).sin() > 0
    return shell.painted(_VIOLET, (swirl, _YELLOW), (y > 0.48, _WHITE))


def flower() -> Gaussians:
    """It is rooted at the origin, and faces +z."""
    stem = lathed([(0.022, 0), (0.016, 1.1)], 0.03).painted(_GREEN)
    leaves = (
        leaf(0.42, 0.17, 0.032).placed((0, y, 0), (0, 0, angle)).painted(_GREEN, shading=0.1)
        for y, angle in [(0.22, 0.6), (0.4, 2.5)]
    )
    head = (0, 1.15, 0.04), (-0.4, 0, 0)
    petal = leaf(0.28, 0.15, 0.028).placed((0.08, 0, 0), (0, -0.3, 0))
    pale = petal.points[:, 0] < 0.17
    petals = (
        petal.placed(turn=(0, 0, k * math.tau / 8))
        .placed(*head)
        .painted(_PINK, (pale, "#ffc4de"), shading=0.3)
        for k in range(8)
    )
    heart = ball(0.095, 0.03).stretched((1, 1, 0.6)).placed((0, 0, 0.03)).placed(*head).painted(_YELLOW)
    return joined(stem, *leaves, *petals, heart)
