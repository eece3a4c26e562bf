"""`irviz lab`."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request

import psutil
import pytest

from irviz.cli.lab import copy_lessons, jupyter_options, split_folder
from irviz.errors import UsageError


def test_a_learners_edits_are_kept_and_a_deleted_lesson_comes_back(tmp_path):
    start = tmp_path / copy_lessons(tmp_path)
    lesson = sorted(tmp_path.glob("*.ipynb"))[-1]
    shipped = lesson.read_bytes()
    start.write_text("my answers")
    lesson.unlink()
    copy_lessons(tmp_path)
    assert (start.read_text(), lesson.read_bytes()) == ("my answers", shipped)
    with pytest.raises(UsageError, match="Cannot put the lessons"):
        copy_lessons(start)


@pytest.mark.parametrize(
    ("line", "folder", "options"),
    [
        ("", "irviz-lessons", ""),
        ("--port 9000", "irviz-lessons", "--port 9000"),
        ("class --port 9000", "class", "--port 9000"),
        ("--no-browser class", "class", "--no-browser"),
        ("--port=9000 class -- --debug", "class", "--port=9000 --debug"),
    ],
)
def test_the_folder_is_told_from_jupyters_options(line, folder, options):
    found, rest = split_folder(line.split(), {"no-browser", "debug"})
    assert (found.name, rest) == (folder, options.split())


def test_the_users_options_win(tmp_path):
    given = ["--allow-root", "--notebook-dir", "elsewhere", "--ServerApp.default_url=/lab"]
    assert jupyter_options(tmp_path, "00.ipynb", given) == given


def listening_hosts(server):
    return {each.laddr.ip for each in psutil.Process(server.pid).net_connections("tcp") if each.status == "LISTEN"}


def test_serves_the_start_page_on_loopback_behind_a_token(tmp_path):
    foreign = tmp_path / "data" / "kernels" / "python3"
    foreign.mkdir(parents=True)
    (foreign / "kernel.json").write_text(
        json.dumps({"argv": ["/other/python"], "display_name": "x", "language": "python"})
    )
    homes = {"JUPYTER_DATA_DIR": "data", "JUPYTER_CONFIG_DIR": "config", "JUPYTER_RUNTIME_DIR": "runtime"}
    environment = (
        os.environ | {name: str(tmp_path / home) for name, home in homes.items()} | {"JUPYTER_PREFER_ENV_PATH": "0"}
    )
    command = [sys.executable, "-m", "irviz", "lab", str(tmp_path / "my lessons"), "--no-browser", "--port", "18431"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            pattern = re.compile(r"(http://(?:localhost|127\.0\.0\.1):\d+)/lab/tree/(\S+\.ipynb)\?(token=\w{20,})")
            address, page, token = next(filter(None, map(pattern.search, server.stderr))).groups()
            while server.poll() is None and not listening_hosts(server):
                time.sleep(0.05)  # it prints its address just before it listens
            assert listening_hosts(server) <= {"127.0.0.1", "::1"}
            assert json.load(opener.open(f"{address}/api/contents/{page}?{token}"))["type"] == "notebook"
            kernels = json.load(opener.open(f"{address}/api/kernelspecs?{token}"))["kernelspecs"]
            assert kernels["python3"]["spec"]["argv"][0] == sys.executable
            with pytest.raises(urllib.error.HTTPError, match="403"):
                opener.open(f"{address}/api/contents")
        finally:
            server.terminate()
