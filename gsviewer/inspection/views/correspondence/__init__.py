"""The Correspondence view: what happened to each Gaussian between two states."""
