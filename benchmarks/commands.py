"""Every command and its twin in the Python API, on a small corpus, a usual one and ten times that.

python benchmarks/commands.py CORPORA

A command's time is that of the whole process. Its twin's is that of the call, with the imports that it sets off.
Measurements come from the cache, except in the rows marked cold. The commands `corpus`, `measure` and `suggest` are the
first to need theirs, so they measure, and their twins then read the cache.
"""

import os
import sys
import tempfile
from pathlib import Path

from timing import CUELANG, process, repeated

ROOT = Path(__file__).resolve().parent.parent
FIRST, STOPS, TEXTBOOK = ROOT / "cues", ROOT / "cues" / "stops", ROOT / "benchmarks" / "textbook" / "place.cues"
# By name: the command's arguments, and the call.
WITHOUT_A_CORPUS = {
    "demo": ("demo one", "optimize('two/cues', [*demo('two')][1], run=Run(cache=False)).save('two/tuned')"),
    "--help": ("--help", "None"),
    "check": ("check STOPS", "check(STOPS)"),
    "expand": ("expand STOPS", "expand(STOPS)"),
    "fmt": ("fmt STOPS --check", "fmt(STOPS, check=True)"),
    "diff": ("diff STOPS vote", "diff(STOPS, 'vote')"),
    "export": ("export tree -o tree.json", "export_tables('tree', 'tree.json')"),
    "cache": ("cache", "cache_use()"),
}
ON_A_CORPUS = {
    "corpus": ("corpus CORPUS", "describe_corpus(CORPUS)"),
    "measure, cold": (
        "measure CORPUS -o tokens.csv --no-cache",
        "measure_corpus(CORPUS, run=Run(cache=False)).write('tokens.csv')",
    ),
    "measure --cues": (
        "measure CORPUS --cues STOPS -o tokens.csv",
        "measure_corpus(CORPUS, cues=STOPS).write('tokens.csv')",
    ),
    "measure --sample 100": ("measure CORPUS --sample 100 -o sample.csv", "sample_corpus(CORPUS, 100)"),
    "optimize cues/stops, cold": (
        "optimize STOPS CORPUS -o vote --no-cache",
        "optimize(STOPS, CORPUS, run=Run(cache=False)).save('vote')",
    ),
    "optimize cues/stops": ("optimize STOPS CORPUS -o vote", "optimize(STOPS, CORPUS).save('vote')"),
    "optimize cues/": ("optimize FIRST CORPUS -o tree", "optimize(FIRST, CORPUS).save('tree')"),
    "evaluate": ("evaluate vote CORPUS", "evaluate('vote', CORPUS)"),
    "classify": ("classify vote CORPUS -o out.csv", "classify('vote', CORPUS).write_csv('out.csv')"),
    "diff --corpus, tuning both": ("diff STOPS other --corpus CORPUS", "diff(STOPS, 'other', corpus=CORPUS)"),
    "explain": ("explain vote CORPUS -o token.png", "save_picture(explain('vote', CORPUS), 'token.png')"),
    "report": ("report vote CORPUS", "save_report(report('vote', CORPUS), 'report.html')"),
    "refine": ("refine TEXTBOOK CORPUS -o refined", "refine(TEXTBOOK, CORPUS).save('refined')"),
    "measure --by": (
        "measure CORPUS --by gender --summary groups.csv",
        "measure_corpus(CORPUS, by=['gender'])",
    ),
    "report --by": (
        "report CORPUS --by gender -o groups.html",
        "save_group_report(compare_groups(CORPUS, by=['gender']), 'groups.html')",
    ),
    "suggest": ("suggest bare.cues CORPUS", "suggest('bare.cues', CORPUS).save('suggested')"),
}


def command(arguments, corpus):
    paths = {"FIRST": FIRST, "STOPS": STOPS, "TEXTBOOK": TEXTBOOK, "CORPUS": corpus}
    return process([*CUELANG, *(paths.get(word, word) for word in arguments.split())])


def cell(arguments, call, corpus=""):
    program = f"""
import time, cuelang
class Names(dict):
    __missing__ = lambda _, name: getattr(cuelang, name)
names = Names(FIRST={str(FIRST)!r}, STOPS={str(STOPS)!r}, TEXTBOOK={str(TEXTBOOK)!r}, CORPUS={str(corpus)!r})
started = time.perf_counter()
eval({call!r}, {{}}, names)
print(time.perf_counter() - started)
"""
    whole = command(arguments, corpus)
    twin = float(process([sys.executable, "-c", program]).output.split()[-1])
    return f"{whole.seconds:.1f} s, {twin:.1f} s, {whole.megabytes:.0f} MB"


def column(corpus):
    for arguments in ("STOPS CORPUS -o other --strong-precision 0.9", "FIRST CORPUS -o tree"):
        command(f"optimize {arguments}", corpus)
    Path("sample.csv").unlink(missing_ok=True)
    return [cell(*pair, corpus) for pair in ON_A_CORPUS.values()]


def main():
    corpora = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["CUELANG_CACHE"] = str(Path("cache").resolve())
        Path("bare.cues").write_text("classify place of stop before vowel\n")
        english = corpora / "english"
        sizes = {"vctk": corpora / "vctk", "english": english, "english x 10": repeated(english, 10, Path("tenfold"))}
        print("Each cell: the command's time, the call's time, the command's peak memory.\n")
        print("| | " + " | ".join(sizes) + " |\n" + "|---" * (len(sizes) + 1) + "|")
        for name, *cells in zip(ON_A_CORPUS, *map(column, sizes.values()), strict=True):
            print(f"| `{name}` | " + " | ".join(cells) + " |")
        print("\n| | |\n|---|---|")
        for name, pair in WITHOUT_A_CORPUS.items():
            print(f"| `{name}` | {cell(*pair)} |")


if __name__ == "__main__":
    main()
