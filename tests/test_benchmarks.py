"""The map of the benchmarks agrees with their folder and with the page of figures."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks import __main__ as runner

ROOT = Path(__file__).parent.parent
NAMES = {each.name for each in runner.BENCHMARKS}


def test_each_script_is_on_the_map_or_serves_one_that_is():
    scripts = {path.stem for path in (ROOT / "benchmarks").glob("*.py")} - {"__main__"}
    assert scripts == NAMES | set(re.findall(r"(\w+)\.py", runner.__doc__))


def test_each_benchmark_gives_a_figure_of_the_page():
    page = (ROOT / "docs" / "validation.md").read_text("utf-8")
    assert set(re.findall(r"benchmarks? `(\w+)`", page, re.IGNORECASE)) == NAMES


def test_a_wrong_name_is_refused_before_anything_runs(tmp_path):
    (tmp_path / "english").mkdir()
    done = subprocess.run([sys.executable, ROOT / "benchmarks", tmp_path, "pitch", "pich"], capture_output=True)
    assert done.returncode == 2 and b"no benchmark called pich" in done.stderr and not done.stdout
