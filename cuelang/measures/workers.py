"""Reading and analysing one bundle of stretches, and who does it: this thread, several threads, or other processes."""

import os
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.sound import RATE, Tape
from cuelang.arrays import Floats
from cuelang.corpus.model import Recording
from cuelang.errors import CorpusError, CuelangError
from cuelang.measures.batch import Batch, Excerpt, Manner, Place, Stretch, unmarked
from cuelang.measures.cache import Analysis, code_version
from cuelang.measures.run import Run

# A worker's job: to read and analyse one bundle of stretches.


class Task(NamedTuple):
    stretch: Stretch
    analyses: tuple[Analysis, ...]
    speaker: str  # a key of the bundle's `voices`, if an analysis needs it


@dataclass(frozen=True, eq=False)
class Bundle:
    """What a worker is given at once."""

    tasks: list[Task]
    settings: Mapping[str, float]
    voices: dict[str, list[Stretch]]
    code: str = field(default_factory=code_version)


Outcome = list[Floats] | str  # for one task: the result of each analysis, or why there is none


def measure_bundle(bundle: Bundle) -> list[Outcome]:
    if bundle.code != code_version():
        raise CuelangError("a worker has another version of cuelang; install the same one on every machine")
    _keep_freed_memory()
    # Each piece goes onto the tape as soon as it is read. Joining them afterwards would need twice the memory.
    pieces = {task.stretch.place: task.stretch for task in bundle.tasks}
    tape = Tape([max(stretch.finish - stretch.begin, 0) for stretch in pieces.values()], RATE)
    read: dict[Place, Excerpt | str] = {}
    for place, stretch in pieces.items():
        found = _read(stretch, bundle.settings)
        read[place] = found if isinstance(found, str) else found.moved_to(tape)

    def excerpt(stretch: Stretch) -> Excerpt | str:
        if stretch.place not in read:
            read[stretch.place] = _read(stretch, bundle.settings)
        found = read[stretch.place]
        return found if isinstance(found, str) else replace(found, stretch=stretch)

    def voice(key: str) -> list[Excerpt]:
        return [found for found in map(excerpt, bundle.voices[key]) if isinstance(found, Excerpt)]

    excerpts = [excerpt(task.stretch) for task in bundle.tasks]
    readable = {number: each for number, each in enumerate(excerpts) if isinstance(each, Excerpt)}
    asked_by: dict[Analysis, list[int]] = defaultdict(list)
    for number in readable:
        for analysis in bundle.tasks[number].analyses:
            asked_by[analysis].append(number)
    whole = Batch(list(readable.values()), bundle.settings, (), voice, tape)

    @cache
    def batch_of(*numbers: int) -> Batch:
        return whole.of([readable[number] for number in numbers], [bundle.tasks[number].speaker for number in numbers])

    # Each analysis is run once, for all the tasks that ask for it. Those that most ask for go first, as the others
    # build on them.
    results: dict[int, dict[Analysis, Floats]] = defaultdict(dict)
    for analysis, numbers in sorted(asked_by.items(), key=lambda item: -len(item[1])):
        batch = batch_of(*numbers)
        values = batch.result(analysis)
        for number, count, end in zip(numbers, batch.counts, accumulate(batch.counts), strict=True):
            results[number][analysis] = values[end - count : end]
    return [
        found if isinstance(found, str) else [results[number][analysis] for analysis in task.analyses]
        for number, (task, found) in enumerate(zip(bundle.tasks, excerpts, strict=True))
    ]


@cache
def _keep_freed_memory() -> None:
    """Allocate and free one large block, after which glibc keeps freed memory for the next bundle.

    Until then it returns each bundle's memory to the system and asks for it again, which takes a tenth of the run.
    """
    np.empty(32_000_000, np.uint8)


def _read(stretch: Stretch, settings: Mapping[str, float]) -> Excerpt | str:
    """The stretch with its audio, or why that cannot be read."""
    from cuelang.corpus.audio import read_samples

    try:
        audio = np.asarray(read_samples(stretch.recording, stretch.begin, stretch.finish), np.float32)
        mean = audio.mean() if len(audio) else 0
        if not np.isfinite(mean):
            raise CorpusError("holds samples that are not numbers")
    except CuelangError as error:
        return error.cause
    audio -= mean
    return Excerpt(stretch, audio, settings, float(mean))


def blank(analysis: Analysis, settings: Mapping[str, float]) -> Floats:
    """What an analysis makes of a second of silence: the shape of its result, when no recording could show it."""
    labels = unmarked(0.4, 0.6, Manner.VOWEL)
    stretch = Stretch(Recording("", Path(), 0, RATE, 1, range(1)), 0, 1, labels, np.arange(1))
    with np.errstate(all="ignore"):
        return Batch([Excerpt(stretch, np.zeros(RATE, np.float32), settings)], settings, [""]).result(analysis)


# Who measures the bundles: this thread, several threads, several processes, or a Dask cluster.

# Threads start at once, but wait for the interpreter's lock: two do the work of one and a half.
MOST_THREADS = 4
BUNDLES_PER_PROCESS = 4  # the least that repays starting one
LONG_RUN = 20  # bundles, from which even two processes finish before two threads
CONNECT_S, FIRST_WORKER_S = 10, 60  # how long to wait for a scheduler, and then for a worker; round numbers


def measure_all(bundles: Iterable[Bundle], count: int, run: Run) -> Iterator[list[Outcome]]:
    """The outcomes of `count` bundles, in their order."""
    one_thread_is_enough = not run.scheduler and (count == 1 or run.jobs == 1)
    if count == 0 or one_thread_is_enough:
        yield from map(measure_bundle, bundles)
        return
    from joblib import Parallel, cpu_count, delayed

    tasks = map(delayed(measure_bundle), bundles)
    if run.scheduler:
        with _cluster(run.scheduler):
            yield from _quietly(Parallel(-1, return_as="generator", batch_size=1)(tasks))
        return
    jobs = run.jobs or cpu_count()
    processes = min(jobs, count // BUNDLES_PER_PROCESS)
    if not run.threads_only and (processes > MOST_THREADS or count >= LONG_RUN):
        yield from _in_processes(list(bundles), processes)
    else:
        threads = Parallel(min(jobs, MOST_THREADS), "threading", return_as="generator", batch_size=1)
        yield from _quietly(threads(tasks))


def _quietly(results: Generator[list[Outcome], None, None]) -> Iterator[list[Outcome]]:
    """If they are given up, as after Ctrl-C, joblib would advise a programmer on the tasks that it has cancelled."""
    try:
        # With `yield from`, they would be closed before the warning is silenced.
        for outcomes in results:  # noqa: UP028
            yield outcomes
    finally:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()


def _in_processes(bundles: list[Bundle], processes: int) -> Iterator[list[Outcome]]:
    """If a worker fails, this process measures the rest.

    A mistake in a user's measure is then raised here, where the message can give its line.
    """
    from joblib import Parallel, delayed

    done = 0
    with suppress(Exception):
        start = {"initializer": _end_with, "initargs": (os.getpid(),)} if os.name == "posix" else {}
        parallel = Parallel(processes, "loky", return_as="generator", batch_size=1, max_nbytes=None, **start)
        for outcomes in _quietly(parallel(map(delayed(measure_bundle), bundles))):
            done += 1
            yield outcomes
    yield from map(measure_bundle, bundles[done:])


def _end_with(parent: int) -> None:
    """End this worker when its parent ends. If the command were killed, it would else wait for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise CuelangError('--scheduler needs Dask: pip install "cuelang[dask]"') from error
    try:
        client = Client(address, timeout=CONNECT_S)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise CuelangError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, FIRST_WORKER_S)
        except TimeoutError as error:
            raise CuelangError(f"the Dask scheduler at {address} has no workers") from error
        with parallel_config("dask"):
            yield
