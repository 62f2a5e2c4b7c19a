"""Batched, differentiable geometry. Quaternions are wxyz; a twist is (rotation vector, translation)."""
