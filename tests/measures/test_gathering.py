"""The cache and the workers change no value, and no fault in them loses or spoils one."""

import gc
import os
import subprocess
import sys
import textwrap
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from cuelang import measure_corpus
from cuelang.api.cache import cache_use, clear_cache
from cuelang.corpus.formats.textgrid import write_textgrid
from cuelang.corpus.load import read_corpus
from cuelang.corpus.tiers import Tier
from cuelang.errors import FileError
from cuelang.measures import batch, gather, tracks, vocabulary, workers
from cuelang.measures.cache import analysis, cache_files
from cuelang.measures.plugins import measures_from
from cuelang.measures.query import Query, When
from cuelang.measures.run import Run
from cuelang.measures.tokens import Tokens

QUERIES = [
    *(Query(name) for name in ("VOT", "F2", "F3 slope", "previous F2", "f0", "H1")),
    *(Query(name, "burst") for name in ("level", "centroid", "maximum", "emergence", "tilt")),
    Query("level", "vowel"),
    Query("skewness", "phone", When(50, 40)),
]
FRESH, CACHED = Run(jobs=1, cache=False), Run(jobs=1)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CUELANG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(gather, "BUNDLE_TOKENS", 6)
    return tmp_path / "cache"


@pytest.fixture
def folder(say, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for n, text in enumerate(["pa ti ku bo", "de ga pi", "ko tu bɛ di ka", "pe", "ta ki", "go du pɔ"]):
        say(text, name=folder / f"{n}.wav")
    (folder / "recordings.csv").write_text("recording,speaker\n" + "".join(f"{n},{'AB'[n % 2]}\n" for n in range(6)))
    return folder


@pytest.fixture
def reads(monkeypatch):
    """The stretches of audio that have been read, apart from those that show how high the corpus reaches."""
    seen, read = [], workers._read

    def noted(stretch, settings):
        if settings:
            seen.append(stretch)
        return read(stretch, settings)

    monkeypatch.setattr(workers, "_read", noted)
    return seen


def stops_of(folder, run, pick=slice(None), settings=None):
    corpus = read_corpus([folder])
    return Tokens(corpus, np.flatnonzero(corpus.phone.among("pbtdkɡ"))[pick], settings or {}, run)


def values(*arguments, **options):
    tokens = stops_of(*arguments, **options)
    tracks._fitted.clear()
    tokens.prepare(QUERIES)
    return np.column_stack([tokens.value(query) for query in QUERIES])


def assert_same(one, other):
    assert np.isfinite(one).mean() > 0.5
    np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("pick", [[9], [17, 0, 4, 4], slice(1, None, 3)])
def test_other_rows_change_no_value(folder, pick):
    assert_same(values(folder, FRESH, pick), values(folder, FRESH)[pick])


def test_other_rows_change_no_value_on_real_speech(corpora, monkeypatch):
    some = values(corpora / "vctk", FRESH, slice(None, None, 7))
    monkeypatch.setattr(gather, "BUNDLE_TOKENS", 320)
    assert_same(some, values(corpora / "vctk", FRESH)[::7])


def test_threads_and_processes_change_no_value(folder, monkeypatch, reads):
    expected = values(folder, FRESH)
    assert_same(values(folder, Run(jobs=2, cache=False)), expected)
    monkeypatch.setattr(workers, "MOST_THREADS", 1)
    monkeypatch.setattr(workers, "BUNDLES_PER_PROCESS", 1)
    reads.clear()
    for _ in range(2):  # the second time, the processes are used again
        assert_same(values(folder, Run(jobs=2, cache=False)), expected)
    assert reads == []  # none in this process


def test_neighbours_words_and_references_share_one_pass(folder, reads, monkeypatch):
    asked = [
        "a = zscore(burst centroid)",
        "b = relative(F2)",
        "c = next phone level",
        "d = phone f0",
        "e = previous F1",
    ]
    alone = [measure_corpus(folder, add=[one], run=FRESH).columns[one[0]].values for one in asked]
    monkeypatch.setattr(gather, "BUNDLE_TOKENS", 320)
    reads.clear()
    table = measure_corpus(folder, add=asked, run=FRESH).columns
    assert [stretch.recording.name for stretch in reads] == list("012345")
    assert_same(np.array([table[one[0]].values for one in asked]), np.array(alone))


def test_a_warm_cache_reads_no_audio(folder, reads):
    expected = values(folder, FRESH)
    values(folder, CACHED, slice(0, None, 2))
    values(folder, CACHED, slice(1, None, 2))
    reads.clear()
    assert_same(values(folder, CACHED), expected)
    assert not np.array_equal(values(folder, CACHED, settings={"smoothing": 100}), expected, equal_nan=True)
    assert reads == []


@pytest.mark.parametrize("settings", [{"burst window": 8}, {"formant ceiling": 4000}, {"pitch floor": 100}])
def test_a_changed_setting_is_measured_afresh(folder, settings):
    values(folder, CACHED)
    assert_same(values(folder, CACHED, settings=settings), values(folder, FRESH, settings=settings))


def test_edited_audio_and_labels_are_measured_afresh(folder):
    before = values(folder, CACHED)
    path, grid = folder / "0.wav", folder / "1.TextGrid"
    stat, (samples, rate) = path.stat(), soundfile.read(path)
    soundfile.write(path, samples / 2, rate, "FLOAT")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    grid.write_text(grid.read_text().replace('"e"', '"s"'))
    assert_same(after := values(folder, CACHED), values(folder, FRESH))
    assert after[0, 6] == pytest.approx(before[0, 6] - 6.02, abs=0.01)


def test_damaged_entries_are_measured_afresh(folder):
    expected = values(folder, CACHED)
    damages = [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:-900] + b"\1" * 900,
        lambda data: data[::-1],
    ]
    for path, damage in zip(cache_files(), damages, strict=False):
        path.write_bytes(damage(path.read_bytes()))
    assert_same(values(folder, CACHED), expected)


def test_a_cache_that_cannot_be_written_is_mentioned_once(folder, cache):
    cache.write_text("a file in the folder's place")
    tokens = stops_of(folder, CACHED)
    assert_same(tokens.value(Query("F2")), values(folder, FRESH)[:, 1])
    tokens.value(Query("f0"))
    assert [notice.path for notice in tokens.notices] == [str(cache)]


def test_runs_at_once(folder):
    expected = values(folder, FRESH)
    picks = [slice(None), slice(0, None, 2), slice(1, None, 3)]
    with ThreadPoolExecutor(3) as runs:
        for pick, found in zip(
            picks, runs.map(lambda p: stops_of(folder, CACHED, p).value(QUERIES[0]), picks), strict=True
        ):
            assert_same(found, expected[pick, 0])
    assert_same(values(folder, CACHED), expected)


def test_a_killed_run_resumes(folder, reads):
    script = """
        import os, sys, numpy
        from pathlib import Path
        from cuelang.corpus.load import read_corpus
        from cuelang.measures import gather, run, tokens
        gather.BUNDLE_TOKENS = 6
        corpus = read_corpus([Path(sys.argv[1])])
        dying = run.Run(jobs=1, progress=lambda task, done, total: done and os._exit(9))
        tokens.Tokens(corpus, numpy.arange(len(corpus)), {}, dying).landmarks
    """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(script), folder], check=False).returncode == 9
    found = stops_of(folder, CACHED).value(Query("VOT"))
    assert [stretch.recording.name for stretch in reads] == list("12345")
    assert_same(found, values(folder, FRESH)[:, 0])


@pytest.mark.skipif(os.name == "nt", reason="a process keeps its dead parent's number")
def test_workers_end_when_the_run_is_killed(folder):
    script = """
        import os, sys, cuelang
        from cuelang.measures import gather, run, workers
        gather.BUNDLE_TOKENS, workers.LONG_RUN, workers.BUNDLES_PER_PROCESS = 1, 1, 1
        cuelang.measure_corpus(sys.argv[1], run=run.Run(jobs=2, progress=lambda _, done, n: done == n and os._exit(9)))
    """
    # The workers hold the pipe too, so it closes only when they have ended.
    command = [sys.executable, "-c", textwrap.dedent(script), folder]
    assert subprocess.run(command, capture_output=True, timeout=60, check=False).returncode == 9


def test_a_fault_in_a_workers_process_is_told_with_its_line(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(vocabulary, "_MEASURES", dict(vocabulary.vocabulary()))
    monkeypatch.setattr(workers, "LONG_RUN", 1)
    monkeypatch.setattr(workers, "BUNDLES_PER_PROCESS", 1)
    (code := tmp_path / "mine.py").write_text(
        "import cuelang\nbroken = cuelang.analysis()(lambda excerpt: 1 / 0)\n"
        "cuelang.measure('broken', '', needs=[broken])(lambda tokens, query: tokens.analysed(broken))\n"
    )
    with pytest.raises(FileError, match="line 2: ZeroDivisionError"), measures_from([code]):
        stops_of(folder, Run(jobs=2)).value(Query("broken"))


def test_a_file_that_fails_loses_only_its_own_tokens(folder):
    expected, tokens = values(folder, FRESH), stops_of(folder, CACHED)
    audio = (folder / "1.wav").read_bytes()
    (folder / "1.wav").unlink()
    tracks._fitted.clear()
    tokens.prepare(QUERIES)
    assert np.isnan(tokens.value(Query("VOT"))).tolist() == [False] * 4 + [True] * 3 + [False] * 11
    assert [notice.path for notice in tokens.notices] == [str(folder / "1.wav")]
    (folder / "1.wav").write_bytes(audio)
    assert_same(values(folder, CACHED), expected)


def test_a_long_recording_is_read_in_windows(say, reads, monkeypatch):
    said = say(" ".join(["pa ti ku"] * 10))
    whole = values(said.path, FRESH)
    monkeypatch.setattr(batch, "BLOCK_S", 1)
    reads.clear()
    assert values(said.path, FRESH) == pytest.approx(whole, rel=1e-3, abs=1e-3, nan_ok=True)
    assert max(stretch.finish - stretch.begin for stretch in reads) < 6 < reads[-1].recording.duration


def test_an_hour_takes_no_more_memory_than_ten_minutes(say, tmp_path, monkeypatch):
    monkeypatch.setattr(gather, "BUNDLE_TOKENS", 320)
    monkeypatch.setattr(workers, "_keep_freed_memory", lambda: None)
    said = say("ta", vot=0.04, rate=8000)
    samples, peaks = soundfile.read(said.path)[0], []
    start, middle, end = 0.3, said.vowel_start[0], said.vowel_start[0] + 0.16
    for minutes in (10, 60):
        with soundfile.SoundFile(path := tmp_path / f"{minutes}.flac", "w", 8000, 1) as file:
            for _ in range(2 * minutes):
                file.write(np.pad(samples, (0, 30 * 8000 - len(samples))))
        syllable = (start, middle, "t"), (middle, end, "a")
        phones = [
            (at + first, at + last, label) for at in range(0, 60 * minutes, 30) for first, last, label in syllable
        ]
        write_textgrid(path.with_suffix(".TextGrid"), [Tier.of_intervals("phones", phones)], 60 * minutes)
        tokens = stops_of(path, FRESH)
        tracemalloc.start()
        vot = tokens.value(Query("VOT"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert vot == pytest.approx([40] * 2 * minutes, abs=5)
    assert peaks[1] < 1.2 * peaks[0] < 100e6


def test_clearing_deletes_only_measurements(folder, cache):
    values(folder, CACHED)
    (mine := cache_files()[0].with_name("notes.measured")).write_text("mine")
    assert clear_cache().recordings == 6
    assert (cache_use().size, mine.read_text()) == (0, "mine")


def test_a_users_own_analysis_is_cached(folder, reads, monkeypatch):
    monkeypatch.setattr(vocabulary, "_MEASURES", dict(vocabulary.vocabulary()))

    @analysis()
    def peaks(excerpt):
        first, last = (np.rint((times - excerpt.begin) * 16000).astype(int) for times in (excerpt.start, excerpt.end))
        return np.array([np.abs(excerpt.samples()[a:b]).max() for a, b in zip(first, last, strict=True)])

    @vocabulary.measure("peak pressure", "", needs=[peaks])
    def peak_pressure(tokens, query):
        return tokens.analysed(peaks)

    first, second = (stops_of(folder, CACHED).value(Query("peak pressure")) for _ in range(2))
    assert_same(first, second)
    assert len(reads) == 6


def test_a_cluster_gives_the_same_values_though_a_worker_is_killed(folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(gather, "BUNDLE_TOKENS", 1)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster:
        doomed = [cluster.workers[0].pid]

        def kill_one(task, done, total):
            if done and doomed:
                os.kill(doomed.pop(), 9)

        found = values(folder, Run(cache=False, scheduler=cluster.scheduler_address, progress=kill_one))
    assert not doomed
    assert_same(found, values(folder, FRESH))


@pytest.mark.parametrize("long_run", [1, 1000], ids=["processes", "threads"])
def test_an_interruption_leaves_no_warning_of_joblibs(demo_corpus, monkeypatch, recwarn, long_run):
    monkeypatch.setattr("cuelang.measures.workers.LONG_RUN", long_run)
    monkeypatch.setattr("cuelang.measures.workers.BUNDLES_PER_PROCESS", 1)

    def interrupt(task, done, total):
        if done and "Measuring" in task:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure_corpus(demo_corpus, run=Run(jobs=2, cache=False, progress=interrupt))
    gc.collect()
    assert [str(each.message) for each in recwarn if "tasks" in str(each.message)] == []


def test_a_query_for_no_measure_says_how_to_name_one(folder):
    with pytest.raises(ValueError, match=r"no measure is called 'burst centroid'.*Query\('centroid', 'burst'\)"):
        stops_of(folder, FRESH).value(Query("burst centroid"))
