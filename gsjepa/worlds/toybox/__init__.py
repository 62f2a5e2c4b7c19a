"""The demo: toys that fly, swim, tumble, spin and sway over a still floor."""
