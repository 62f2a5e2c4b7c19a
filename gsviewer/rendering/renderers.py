from gsviewer.rendering.cpu.threads import stop_threads


def renderer_problems() -> dict[str, str]:
    return {"cpu": ""}


def shutdown() -> None:
    stop_threads()
