"""`gsviewer [SCENE]`."""

from gsviewer.cli import flags


def window(
    scene: flags.Scene = None,
    model: flags.Model = None,
    at: flags.At = None,
    partition: flags.Route = None,
    view: flags.View = None,
    style: flags.Style = "splats",
    renderer: flags.Renderer = "auto",
    device: flags.Device = "auto",
    up: flags.Up = None,
    colour_by: flags.ColourBy = "appearance",
    theme: flags.Theme = None,
) -> None:
    """Play a dynamic Gaussian scene, and compare its direct and composed forecasts with the truth.

    With no display, write the same as a PNG in the current folder, and print the numbers.
    """
    from gsviewer.ui.showing import show_options

    show_options(
        flags.to_options(scene, model, at, partition, view, style, renderer, device, up, colour_by, theme)
    )
