"""The names of the styles and renderers."""

STYLES = ("splats", "ellipsoids")
RENDERERS = ("auto", "cpu", "open3d", "gsplat")
