"""Lit ellipsoids through Open3D, which lives in a child process because it can abort the one it is in."""
