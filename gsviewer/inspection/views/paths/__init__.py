"""The Paths view: the direct and the composed forecast beside the truth."""
