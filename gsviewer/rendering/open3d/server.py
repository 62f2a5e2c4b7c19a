"""The child process: reads pickled requests from its parent, and answers each with a picture."""

import os
import pickle
from typing import Any

import numpy as np

from gsviewer.rendering.open3d.meshes import ellipsoid_mesh

_FILAMENT_AXES = np.array([1, -1, -1], np.float32)  # its cameras look down -z, with y up


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        import open3d  # prints, so only once standard output is out of the way

        self._open3d, rendering = open3d, open3d.visualization.rendering
        self._size = width, height
        self._renderer = rendering.OffscreenRenderer(width, height)
        self._material = rendering.MaterialRecord()
        self._material.shader, self._material.base_roughness = "defaultLit", 0.7
        scene = self._renderer.scene
        scene.view.set_post_processing(False)  # tone mapping would change every colour of a legend
        scene.set_lighting(scene.LightingProfile.NO_SHADOWS, (0, 0, -1))
        scene.view.set_shadowing(False)
        scene.view.set_sample_count(1)  # multisampling takes five times as long without a GPU
        scene.view.set_antialiasing(False)
        scene.view.set_ambient_occlusion(False)
        scene.scene.set_sun_light((0.3, -0.4, -0.87), (1, 1, 1), 62_000)
        scene.scene.enable_sun_light(True)
        scene.scene.set_indirect_light_intensity(20_000)
        scene.camera.look_at((0, 0, -1), (0, 0, 0), (0, 1, 0))

    def draw(
        self, centres: Any, axes: Any, colors: Any, intrinsics: Any, near: float, background: Any
    ) -> Any:
        open3d, scene = self._open3d, self._renderer.scene
        scene.clear_geometry()
        # Filament takes this one colour as sRGB, and without post-processing never encodes it again.
        encoded = [12.92 * c if c < 0.0031308 else 1.055 * c ** (1 / 2.4) - 0.055 for c in background]
        scene.set_background((*encoded, 1))
        if len(centres):
            unit = np.median(centres[:, 2])  # so that Open3D sees every scene at the same size
            positions, normals, colors, triangles = ellipsoid_mesh(
                centres / unit, axes / unit, colors, intrinsics[0][0]
            )
            tensor = open3d.core.Tensor.from_numpy
            mesh = open3d.t.geometry.TriangleMesh(tensor(positions * _FILAMENT_AXES), tensor(triangles))
            mesh.vertex.normals, mesh.vertex.colors = tensor(normals * _FILAMENT_AXES), tensor(colors)
            scene.add_geometry("ellipsoids", mesh, self._material, False)
            nearest, farthest = max(near / unit, 0.9 * positions[:, 2].min()), 1.1 * positions[:, 2].max()
            scene.camera.set_projection(np.array(intrinsics), nearest, farthest, *self._size)
        return np.asarray(self._renderer.render_to_image())


def serve() -> None:
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    canvas = Canvas(*pickle.load(requests))
    while requests.peek(1):
        (width, height), *request = pickle.load(requests)
        pickle.dump(canvas.draw(*request)[:height, :width, :3].copy(), answers)
        answers.flush()
    os._exit(0)  # Open3D's own clean-up can abort


if __name__ == "__main__":
    serve()
