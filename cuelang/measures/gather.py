"""The results of analyses for choices of rows: from the cache where it has them, else from one pass over the audio."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from cuelang.arrays import Floats, Ints
from cuelang.corpus.model import Corpus, Recording
from cuelang.errors import FileError, Notice
from cuelang.measures.batch import BLOCK_S, Stretch, labels_of, stretches
from cuelang.measures.cache import Analysis, Entry, Part, cache_folder, digest
from cuelang.measures.run import Run
from cuelang.measures.voices import Voices, timbre
from cuelang.measures.workers import Bundle, Outcome, Task, blank, measure_all

# A bundle is closed at either limit: enough to spread numpy's overhead, little enough to keep memory small.
# Its audio also stays under 32 MB, from which size glibc would get fresh memory from the system each time.
BUNDLE_TOKENS, BUNDLE_S = 800, 400


class Request(NamedTuple):
    corpus: Corpus  # the gatherer's own, or a `Focused` copy of it
    rows: Ints
    analyses: Sequence[Analysis]


class _Answer:
    """The results for one request, as they come in. They are in the corpus's order, with each row once."""

    def __init__(self, request: Request, settings: Mapping[str, float]) -> None:
        self.corpus, self._settings = request.corpus, settings
        self.keys = {analysis: analysis.key(settings) for analysis in request.analyses}
        self.reads_voices = any(analysis.by_speaker for analysis in request.analyses)
        self.rows, self._order = np.unique(request.rows, return_inverse=True)
        edges = [(each.rows.start, each.rows.stop) for each in self.corpus.recordings]
        # For each recording, where its tokens begin and end among the rows.
        self.bounds: list[list[int]] = np.searchsorted(self.rows, edges).tolist()
        self.results: dict[Analysis, Floats] = {}

    def put(self, analysis: Analysis, first: int, values: Floats) -> None:
        results = self.results.get(analysis)
        if results is None:
            results = self.results[analysis] = np.full((len(self.rows), *values.shape[1:]), np.nan, values.dtype)
        results[first : first + len(values)] = values

    def finish(self) -> dict[Analysis, Floats]:
        """The results in the order of the request. An analysis that no recording could give is all NaN."""
        for analysis in self.keys.keys() - self.results.keys():
            self.put(analysis, 0, blank(analysis, self._settings)[:0])
        return {analysis: self.results.pop(analysis)[self._order] for analysis in self.keys}


@dataclass(eq=False)
class _Job:
    """What one request has left to measure in one recording."""

    answer: _Answer
    recording: Recording
    tokens: Ints
    first: int  # where its tokens begin among the answer's rows
    entry: Entry | None
    missing: dict[Analysis, str]  # with their keys in the entry
    done: int = 0  # how many of its tokens have come back
    failed: list[int] = field(default_factory=list)  # the positions of those whose audio could not be read

    def parts(self) -> list[tuple[str, Part]]:
        """What the cache is to keep, once all is done."""
        good = np.delete(np.arange(self.done), self.failed) if self.failed else slice(self.done)
        kept = [(key, self.answer.results[each]) for each, key in self.missing.items() if each.source]
        return [(key, Part(self.tokens[good], values[self.first :][good])) for key, values in kept]


_Pieces = list[tuple[_Job, Stretch]]


class Gatherer:
    """Gets the results of analyses for one corpus, with one set of settings."""

    def __init__(self, corpus: Corpus, settings: Mapping[str, float], run: Run) -> None:
        self._corpus, self._settings, self._run = corpus, settings, run
        self._labels = cache(partial(labels_of, ignore_marks=run.ignore_marks))
        self._folder = cache_folder() if run.cache else None
        self._can_write = True
        self.progress = run.progress
        self._notices: list[Notice] = []
        self._voices: Voices | None = None

    def without_cache(self) -> "Gatherer":
        other = Gatherer(self._corpus, self._settings, replace(self._run, cache=False))
        other._voices = self.voices
        return other

    @property
    def notices(self) -> list[Notice]:
        """What went wrong while measuring, and the speakers who seem to be several people."""
        if self._voices is None:
            return list(self._notices)
        return [*self._notices, *self._voices.findings()]

    @property
    def voices(self) -> Voices:
        if self._voices is None:
            self._voices = Voices(self._corpus, self._labels(self._corpus))
        return self._voices

    def gather(self, requests: Sequence[Request]) -> list[dict[Analysis, Floats]]:
        """The results for each request. Progress is told in the first one's tokens.

        The same pass over the audio hears whose voice each recording has. Only where that is not the voice of its
        speaker's other recordings is it measured again.
        """
        unheard = self._unheard(requests)
        if not unheard:
            return self._gather(requests)
        vowels = [self.voices.vowels(recording) for recording in unheard]
        *results, heard = self._gather([*requests, Request(self._corpus, np.concatenate(vowels), [timbre])])
        timbre_by_recording = np.split(heard[timbre], np.cumsum([len(own) for own in vowels])[:-1])
        changed = self.voices.hear(unheard, timbre_by_recording)
        if changed:
            self._measure_again(changed, requests, results)
        return results

    def _unheard(self, requests: Sequence[Request]) -> list[Recording]:
        """The recordings that must be heard before the analyses that depend on the voice can be trusted."""
        rows = [each.rows for each in requests if any(analysis.by_speaker for analysis in each.analyses)]
        if not any(map(len, rows)):
            return []
        owners = np.unique(self._corpus.recording_of(np.concatenate(rows))).tolist()
        return self.voices.unheard(self._corpus.recordings[owner] for owner in owners)

    def _measure_again(
        self, recordings: Sequence[Recording], requests: Sequence[Request], results: list[dict[Analysis, Floats]]
    ) -> None:
        """Replace these recordings' results of the analyses that depend on the voice."""
        rows = np.concatenate([np.arange(each.rows.start, each.rows.stop) for each in recordings])
        places = [np.isin(request.rows, rows) for request in requests]
        again = [
            Request(request.corpus, request.rows[at], [each for each in request.analyses if each.by_speaker])
            for request, at in zip(requests, places, strict=True)
        ]
        for old, new, at in zip(results, self._gather(again), places, strict=True):
            for analysis, values in new.items():
                old[analysis][at] = values

    def _gather(self, requests: Sequence[Request]) -> list[dict[Analysis, Floats]]:
        """The results for each request, with each piece of audio read once for all of them."""
        answers = [_Answer(request, self._settings) for request in requests]
        plan = list(self._plan(answers))
        sizes = [sum(len(stretch.tokens) for _, stretch in pieces) for pieces in plan]
        total, done = min(sum(sizes), len(requests[0].rows)), 0
        if plan and self.progress:
            self.progress("Measuring", 0, total)
        measured = measure_all(map(self._bundle, plan), len(plan), self._run)
        for outcomes, pieces, size in zip(measured, plan, sizes, strict=True):
            self._receive(pieces, outcomes)
            done += size
            if self.progress:
                self.progress("Measuring", done * total // sum(sizes), total)
        return [answer.finish() for answer in answers]

    def _jobs(self, number: int, answers: Sequence[_Answer]) -> Iterator[_Job]:
        """Fill in what the cache has of one recording, and yield what is left."""
        answers = [each for each in answers if each.bounds[number][0] < each.bounds[number][1]]
        if not answers:
            return
        recording = self._corpus.recordings[number]
        if self._run.ignore_marks:
            recording = replace(recording, formant_marks=())
        entry = Entry(self._folder, recording) if self._folder else None
        parts = entry.read() if entry else {}
        for answer in answers:
            first, last = answer.bounds[number]
            tokens = (answer.rows[first:last] - recording.rows.start).astype(np.int32)
            of_labels = digest(self._labels(answer.corpus)[recording.rows.start : recording.rows.stop].tobytes())
            of_speaker = self._about_speaker(recording) if answer.reads_voices else ""
            missing = {}
            for analysis, of_analysis in answer.keys.items():
                key = of_analysis + of_labels + (of_speaker if analysis.by_speaker else "")
                values = _pick(parts[key], tokens) if key in parts else None
                if values is not None:
                    answer.put(analysis, first, values)
                else:
                    missing[analysis] = key
            if missing:
                yield _Job(answer, recording, tokens, first, entry, missing)

    def _about_speaker(self, recording: Recording) -> str:
        """Changes with the speaker's sample of vowels, and with what the user says of their formants."""
        said = recording.formant_ceiling, recording.formant_marks
        return self.voices.of(recording).key + (digest(repr(said).encode()) if any(said) else "")

    def _plan(self, answers: Sequence[_Answer]) -> Iterator[_Pieces]:
        """The pieces of each bundle. Those that share their audio stay together."""
        pieces: _Pieces = []
        tokens, seconds = 0, 0.0
        for number, recording in enumerate(self._corpus.recordings):
            rows = slice(recording.rows.start, recording.rows.stop)
            sharing = defaultdict(list)
            for job in self._jobs(number, answers):
                for stretch in stretches(job.recording, self._labels(job.answer.corpus)[rows], job.tokens):
                    sharing[stretch.begin, stretch.finish].append((job, stretch))
            for (begin, finish), together in sorted(sharing.items()):
                if tokens >= BUNDLE_TOKENS or seconds >= BUNDLE_S:
                    yield pieces
                    pieces, tokens, seconds = [], 0, 0.0
                pieces += together
                tokens += max(len(stretch.tokens) for _, stretch in together)
                seconds += (finish - begin) * max(recording.rate / 32000, 1)  # a high rate takes more memory
        if pieces:
            yield pieces

    def _bundle(self, pieces: _Pieces) -> Bundle:
        """A worker's tasks, with one sample of each speaker's vowels where an analysis needs it."""
        tasks, voices = [], {}
        for job, stretch in pieces:
            needs_voice = any(analysis.by_speaker for analysis in job.missing)
            voice = self.voices.of(job.recording) if needs_voice else None
            tasks.append(Task(stretch, tuple(job.missing), voice.key if voice else ""))
            if voice and voice.key not in voices:
                voices[voice.key] = voice.stretches()
        return Bundle(tasks, self._settings, voices)

    def _receive(self, pieces: _Pieces, outcomes: list[Outcome]) -> None:
        finished: dict[Entry, list[tuple[str, Part]]] = defaultdict(list)
        for (job, stretch), outcome in zip(pieces, outcomes, strict=True):
            count = len(stretch.tokens)
            if isinstance(outcome, str):
                job.failed += range(job.done, job.done + count)
                # A long recording is read in pieces, of which the others may be sound.
                where = " in the minutes that cannot be read" if job.recording.duration > BLOCK_S else ""
                self._notice(str(job.recording.audio), f"{outcome}; its tokens' measures are unknown{where}")
            else:
                for analysis, values in zip(job.missing, outcome, strict=True):
                    job.answer.put(analysis, job.first + job.done, values)
            job.done += count
            if job.done == len(job.tokens) and len(job.failed) < job.done and job.entry and self._can_write:
                finished[job.entry] += job.parts()
        try:
            for entry, parts in finished.items():
                entry.add(parts)
        except FileError as error:
            self._can_write = False
            self._notice(str(self._folder), f"the cache {error.cause}; measuring goes on without it")

    def _notice(self, path: str, message: str) -> None:
        if Notice(path, message) not in self._notices:
            self._notices.append(Notice(path, message))


def _pick(part: Part, tokens: Ints) -> Floats | None:
    """The part's values for `tokens`, if it has them all."""
    if part.tokens.tobytes() == tokens.tobytes():  # as it mostly is, and quick to see
        return part.values
    at = np.minimum(part.tokens.searchsorted(tokens), len(part.tokens) - 1)
    return part.values[at] if (part.tokens[at] == tokens).all() else None
