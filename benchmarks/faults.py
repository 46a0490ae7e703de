"""Runs the real command under each fault, and checks that nothing is lost and nothing stale is used.

python benchmarks/faults.py CORPORA
"""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile
from timing import CUELANG, process

CUES = Path(__file__).resolve().parent.parent / "cues"
MOMENTS = 12


def arguments(output="tuned", *options):
    return [*CUELANG, "optimize", CUES / "stops", "corpus", "-o", output, *options]


def start(*given, **options):
    return subprocess.Popen(arguments(*given), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def tuned(*given):
    process(arguments(*given))
    return contents(given[0] if given else "tuned")


def entries():
    return sorted(Path("cache").glob("*/*.measured"))


def interrupted(right, how):
    """At moments spread over a cold run, each time with an earlier run's rules in the output folder."""
    shutil.rmtree("cache")
    length, resumed = process(arguments()).seconds, 0
    for moment in range(1, MOMENTS + 1):
        shutil.rmtree("cache")
        run = start()
        time.sleep(length * moment / MOMENTS)
        run.send_signal(how)
        complaint = run.communicate()[1]
        assert "Traceback" not in complaint, complaint
        assert contents("tuned") == right
        kept = {path: path.stat() for path in entries()}
        assert tuned() == right
        # Some recordings are measured in two steps, so an entry may be written again, but only to add what it lacked.
        for path, before in kept.items():
            assert path.stat().st_mtime_ns == before.st_mtime_ns or path.stat().st_size > before.st_size
        resumed += bool(kept)
    return (
        f"at {MOMENTS} moments: the earlier rules stayed whole; {resumed} runs left measurements, and none was redone"
    )


def full_disk(right):
    """No file may grow past a kilobyte."""
    shutil.rmtree("cache")
    run = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)))
    complaint = run.communicate()[1]
    assert (run.returncode, "Traceback" in complaint) == (1, False), complaint
    assert contents("tuned") == right == tuned()
    return f"the earlier rules stayed whole: {complaint.splitlines()[-1]}"


def full_output(right):
    shutil.rmtree("tuned")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(arguments(), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert contents("tuned") == right
    return f"the rules were still written: {done.stderr.splitlines()[-1]}"


def read_only_corpus(right):
    before = contents("corpus")
    paths = [Path("corpus"), *Path("corpus").rglob("*")]
    for path in paths:
        path.chmod(0o555)
    shutil.rmtree("cache")
    assert tuned() == right
    assert contents("corpus") == before
    for path in paths:
        path.chmod(0o755)
    return "the same rules, and no file in the corpus changed"


def damaged_cache(right):
    chance = random.Random(0)
    for i, path in enumerate(entries()):
        data, at = path.read_bytes(), chance.randrange(path.stat().st_size)
        flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        path.write_bytes([b"", data[:at], flipped, chance.randbytes(100)][i % 4])
    assert tuned() == right
    return f"the same rules, with all {len(entries())} entries emptied, cut short, overwritten or one bit off"


def runs_at_once(right):
    shutil.rmtree("cache")
    runs = [start() for _ in range(3)]
    for run in runs:
        # The one warning that is due is of a clipped recording.
        complaints = [line for line in run.communicate()[1].splitlines() if "is clipped" not in line]
        assert (complaints, run.returncode) == ([], 0), complaints
    assert contents("tuned") == right == tuned()
    return "three on one cache and one output folder: all finished, with the same rules"


def edited_recordings(right):
    for path in sorted(Path("corpus").rglob("*.flac"))[:20]:
        before, (samples, rate) = path.stat(), soundfile.read(path)
        soundfile.write(path, samples[::-1], rate)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert right != tuned() == tuned("afresh", "--no-cache")
    return "20 reversed, with their old dates put back: the same rules as without the cache"


def main():
    english = Path(sys.argv[1]).resolve() / "english"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["CUELANG_CACHE"] = str(Path("cache").resolve())
        shutil.copytree(english, "corpus", copy_function=shutil.copyfile)
        right = tuned()
        print("Ctrl-C:", interrupted(right, signal.SIGINT))
        print("kill -9:", interrupted(right, signal.SIGKILL))
        for fault in (full_disk, full_output, read_only_corpus, damaged_cache, runs_at_once, edited_recordings):
            print(f"{fault.__name__.replace('_', ' ')}:", fault(right))


if __name__ == "__main__":
    main()
