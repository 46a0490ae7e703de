"""The benchmarks behind docs/validation.md.

    python benchmarks                     says what each one gives, needs and takes
    python benchmarks CORPORA stops pitch runs these two
    python benchmarks CORPORA             runs all that have what they need

CORPORA is a folder of the corpora that docs/validation.md lists. Each benchmark is also a script here, whose docstring
gives its method and its options. The other scripts serve them: the peers yardstick.py and praat_table.py, spoil.py,
spectrograms.py and timing.py.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

HERE = Path(__file__).resolve().parent


class Need(NamedTuple):
    """Something beyond the `dev` extra."""

    name: str
    is_there: bool


def program(name):
    return shutil.which(name) is not None


KALDI_BIN = Path(shutil.which("build-tree") or "").parent
KALDI = Need("Kaldi on the PATH", program("build-tree"))
FASTTRACK = Need("fasttrackpy", find_spec("fasttrackpy") is not None)
R = Need("R with psych", program("Rscript"))
CHROMIUM = Need("Chromium", program("chromium"))


class Benchmark(NamedTuple):
    name: str  # that of its script
    gives: str
    minutes: int  # about, on two cores
    arguments: str = "{corpora}"
    needs: tuple[Need, ...] = ()
    is_timed: bool = False  # If so, it needs a machine that does nothing else.


BENCHMARKS = [
    Benchmark("accuracy", "place of stops, beside Praat and other learners", 4),
    Benchmark("company", "what a token's class owes to the other tokens", 2),
    Benchmark("refine", "textbook cues before and after refine", 2),
    Benchmark("libraries", "the other ready rule sets", 1),
    Benchmark("first_paper", "the study of Robbe and others, repeated", 1),
    Benchmark("stops", "bursts, VOT and leads, against people's marks", 7),
    Benchmark("formants", "formants, against people's tracks", 2, needs=(FASTTRACK,), is_timed=True),
    Benchmark("doubts", "whether a doubt is the true rate of errors", 3),
    Benchmark("review", "the errors that a review removes, and its speed", 6, needs=(R, CHROMIUM), is_timed=True),
    Benchmark("pitch", "f0 and creak", 1),
    Benchmark("voice", "voice quality, beside Praat and VoiceSauce", 3, is_timed=True),
    Benchmark("spoiled_recordings", "the check of the labels", 1, "{corpora} labels"),
    Benchmark("unlabelled", "guessed vowels", 1),
    Benchmark("modalities", "snr, rate, vary by and clustered", 2),
    Benchmark("findings", "false findings of diff", 15),
    Benchmark("across", "false findings between corpora", 11),
    Benchmark("groups", "false findings of measure --by", 1),
    Benchmark("steadiness", "lines that change with one speaker fewer", 1, "{english} {textbook} {stops}"),
    Benchmark("weights", "the intervals of weights", 1, ""),
    Benchmark("paired", "false findings of diff --corpus", 7, ""),
    Benchmark("context_trees", "word error with context trees", 15),
    Benchmark("long_recordings", "word error by a recording's length", 7),
    Benchmark("dialects", "questions about dialect", 3),
    Benchmark("tree_growing", "context trees beside Kaldi's", 2, "{kaldi} {corpora}", (KALDI,), is_timed=True),
    Benchmark("front_end", "synthetic formants, and measuring beside Praat", 3, is_timed=True),
    Benchmark("commands", "the time and memory of every command", 13, is_timed=True),
    Benchmark("optimizer", "a million rows, beside scikit-learn", 1, is_timed=True),
    Benchmark("columns", "what added columns cost", 1, "{english}", is_timed=True),
    Benchmark("editor", "how soon the editor answers", 1, "{english}", is_timed=True),
    Benchmark("scale", "many files, and one long one", 2, is_timed=True),
    Benchmark("faults", "interruptions, full disks and damaged caches", 3),
]


def show_map():
    table = Table("name", "gives", "needs", "minutes", box=None, pad_edge=False)
    for each in BENCHMARKS:
        needs = [need.name if need.is_there else f"{need.name} (missing)" for need in each.needs]
        if each.is_timed:
            needs.append("a quiet machine")
        table.add_row(each.name, each.gives, ", ".join(needs), str(each.minutes))
    Console().print(table)
    print("\nAll need cuelang's `dev` extra. To run some: python benchmarks CORPORA NAME ...")


def run(benchmark, corpora):
    """Run one with an empty cache of its own, and tell whether it ended well."""
    paths = {
        "corpora": corpora,
        "english": corpora / "english",
        "textbook": HERE / "textbook" / "place.cues",
        "stops": HERE.parent / "cues" / "stops",
        "kaldi": KALDI_BIN,
    }
    arguments = [word.format(**paths) for word in benchmark.arguments.split()]
    print(f"\n## {benchmark.name}: {benchmark.gives}\n", flush=True)
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as cache:
        environment = {"OMP_NUM_THREADS": "1", **os.environ, "CUELANG_CACHE": cache}
        done = subprocess.run([sys.executable, HERE / f"{benchmark.name}.py", *arguments], env=environment)
    print(f"\n{benchmark.name} took {(time.perf_counter() - started) / 60:.1f} minutes.", flush=True)
    return done.returncode == 0


def main():
    by_name = {each.name: each for each in BENCHMARKS}
    parser = argparse.ArgumentParser("python benchmarks", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?")
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()
    if args.corpora is None:
        return show_map()
    if not (args.corpora / "english").is_dir():
        parser.error(f"{args.corpora} is not the folder of corpora, as it has no folder `english`")
    if unknown := [name for name in args.names if name not in by_name]:
        parser.error(f"there is no benchmark called {unknown[0]}; `python benchmarks` lists them")
    left = []
    for each in (by_name[name] for name in args.names or by_name):
        if missing := [need.name for need in each.needs if not need.is_there]:
            left.append(f"{each.name} was not run, as it needs {' and '.join(missing)}.")
        elif not run(each, args.corpora.resolve()):
            left.append(f"{each.name} failed.")
    return "\n".join(left) or None


if __name__ == "__main__":
    sys.exit(main())
