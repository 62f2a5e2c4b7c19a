"""A desktop inspector for dynamic 3D Gaussian scenes."""
