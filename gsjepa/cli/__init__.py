"""The `gsjepa` command."""


def main() -> None:
    from gsjepa.cli.app import app
    from gsjepa.cli.running import run

    run(app, "gsjepa")
