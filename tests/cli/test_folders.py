from pathlib import Path
from shutil import copytree

import pytest

STORED = Path(__file__).parents[1] / "stored" / "v1" / "runs" / "pca"


@pytest.mark.parametrize("command", ["theory", "theory --pca", "analyze run"])
@pytest.mark.parametrize("out", ["run", "link", "run/curves.parquet", "run/curves.parquet/new"])
def test_a_run_is_no_place_for_other_files(cli, command, out):
    copytree(STORED, "run")
    Path("link").symlink_to("run")
    before = sorted(Path().rglob("*"))
    result = cli(f"{command} --out {out}")
    assert (result.exit_code, "another --out" in result.output) == (2, True)
    assert sorted(Path().rglob("*")) == before


def test_a_new_folder_within_a_run_will_do(cli):
    copytree(STORED, "run")
    assert cli("theory --out run/results").exit_code == 0
    assert cli("status run").exit_code == 0
