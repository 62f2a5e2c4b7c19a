"""The `gsjepa` command."""


def main() -> None:
    from gsjepa.cli.app import app
    from gsjepa.cli.running import few_full_collections, run

    with few_full_collections():
        run(app, "gsjepa")
