"""Splats through gsplat, on CUDA."""
