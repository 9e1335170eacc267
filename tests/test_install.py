"""First runs in the conditions of a cluster."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import committee
from support.runs import MODES, assert_same_rows, run_mode

SCRIPT = (
    "import sys, committee; from numba.core import event\n"
    f"settings = {MODES['hysteresis']}\n"
    "with event.install_recorder('numba:compile') as compiled:\n"
    "    committee.mc.simulate(protocol='hysteresis', samples=2, out=sys.argv[1], **settings)\n"
    "print(bool(compiled.buffer), committee.__file__)"
)


def start(out, cwd, **environment):
    command = [sys.executable, "-c", SCRIPT, out]
    return subprocess.Popen(
        command, cwd=cwd, env={**os.environ, **environment}, stdout=subprocess.PIPE, text=True
    )


def test_two_first_runs_compile_at_once_and_a_later_one_compiles_nothing(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first = [start(out, tmp_path, **cache) for out in "ab"]
    assert any([each.communicate()[0].startswith("True") for each in first])  # noqa: C419
    assert start("c", tmp_path, **cache).communicate()[0].startswith("False")
    for out in "abc":
        assert_same_rows(committee.load(tmp_path / out), run_mode("hysteresis", samples=2))


def test_runs_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    source, blocked = Path(committee.__file__).parent, tmp_path / "committee/mc/__pycache__"
    shutil.copytree(source, tmp_path / "committee", ignore=shutil.ignore_patterns("__pycache__"))
    blocked.touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert start("run", tmp_path, **nowhere).communicate()[0].startswith(f"True {tmp_path}")
    assert not list(tmp_path.rglob("*.nbi"))
    assert_same_rows(committee.load(tmp_path / "run"), run_mode("hysteresis", samples=2))
