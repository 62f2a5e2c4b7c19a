"""The `gsviewer` command."""


def main() -> None:
    import sys

    from gsjepa.cli.running import run
    from gsviewer.cli.app import app_for

    run(app_for(sys.argv[1:]), "gsviewer")
