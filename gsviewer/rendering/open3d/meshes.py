"""Ellipsoids as triangles: few for one that is small on the screen, many for a large one."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

Mesh = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32], NDArray[np.int32]]

_CORNERS = (6, 12, 42, 162, 642)
_UP_TO_PIXELS = (2, 6, 20, 80)  # the largest radius that each but the last serves
_CROWD = 200_000  # octahedra have rough silhouettes, so they serve only where ellipsoids cover each other


def ellipsoid_mesh(
    centres: NDArray[np.float32],  # (N, 3), in the camera's frame
    axes: NDArray[np.float32],  # (N, 3, 3), half-axes as rows
    colors: NDArray[np.float32],  # (N, 3)
    focal: float,
) -> Mesh:
    """Positions, normals and colours, each (V, 3), and triangles (T, 3)."""
    squared = np.square(axes).sum(-1)
    radii = (squared.prod(1) / squared.min(1)) ** 0.25 * focal / centres[:, 2]  # of a disc of the same area
    order = centres[:, 2].argsort()  # nearest first, so that what is hidden is never shaded
    levels = np.digitize(radii[order], _UP_TO_PIXELS).clip(min=int(len(centres) < _CROWD))
    parts, first = [], 0
    for level, corners in enumerate(_CORNERS):
        chosen = order[levels == level]
        points, faces = _ball(corners)
        normals = points @ (axes[chosen] / squared[chosen, :, None])
        normals /= np.sqrt(np.einsum("nvi,nvi->nv", normals, normals))[..., None]
        triangles = faces + (first + corners * np.arange(len(chosen), dtype=np.int32))[:, None, None]
        positions = points @ axes[chosen] + centres[chosen, None]
        parts.append((positions, normals, colors[chosen].repeat(corners, 0), triangles))
        first += corners * len(chosen)
    positions, normals, tints, triangles = (
        np.concatenate([part.reshape(-1, 3) for part in column]) for column in zip(*parts, strict=True)
    )
    return positions, normals, tints, triangles


@cache
def _ball(corners: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """A polyhedron with the unit ball's area, and therefore on average with its silhouette's (Cauchy)."""
    if corners == 6:
        points = np.vstack([np.eye(3), -np.eye(3)])
    elif corners == 12:
        rectangle = [(0, y, z * (1 + 5**0.5) / 2) for y in (-1, 1) for z in (-1, 1)]
        points = np.vstack([np.roll(rectangle, shift, 1) for shift in range(3)])
    else:  # a Fibonacci spiral
        z, turn = 1 - (2 * np.arange(corners) + 1) / corners, np.arange(corners) * np.pi * (3 - 5**0.5)
        points = np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])
    hull = ConvexHull(points)
    faces = np.where(
        np.linalg.det(points[hull.simplices])[:, None] > 0, hull.simplices, hull.simplices[:, ::-1]
    )
    return (points * np.sqrt(4 * np.pi / hull.area)).astype(np.float32), faces.astype(np.int32)
