"""The objective (eq. 49), the data it is measured on, and the loop that minimises it."""
