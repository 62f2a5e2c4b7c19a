import shlex
import sys
from configparser import ConfigParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch


def test_doctor_reports_each_renderer_with_a_remedy(command):
    code, out, _ = command("doctor")
    findings = {line[:18].strip(): line[18:] for line in out.splitlines()}
    assert code == 0 and findings["Renderer cpu"] == "works" and "default" in findings["Models"]
    if not torch.cuda.is_available():
        assert "needs an NVIDIA GPU" in findings["Renderer gsplat"]


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_desktop_entry_starts_this_python_and_can_be_removed(command, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home := tmp_path / "share"))
    monkeypatch.setattr(sys, "executable", "/my envs/bin/python")
    code, out, _ = command("desktop")
    written = [Path(line.removeprefix("Wrote ")) for line in out.splitlines()]
    (parser := ConfigParser(interpolation=None)).read(home / "applications/gsviewer.desktop")
    entry = parser["Desktop Entry"]
    assert shlex.split(entry["Exec"]) == ["/my envs/bin/python", "-P", "-m", "gsviewer", "start", "%F"]
    declared = {it.get("type") for it in ElementTree.parse(home / "mime/packages/gsviewer.xml").getroot()}
    assert code == 0 and declared <= set(entry["MimeType"].split(";"))
    assert home / f"icons/hicolor/scalable/apps/{entry['Icon']}.svg" in written
    assert command("desktop", "--remove")[0] == 0 and not any(path.exists() for path in written)


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_a_relative_data_folder_is_ignored_as_the_specification_asks(command, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", "share")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert command("desktop")[0] == 0 and (tmp_path / ".local/share/applications/gsviewer.desktop").is_file()
