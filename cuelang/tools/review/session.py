"""One review: which tokens to show in what order, what to show of each, and what becomes of a person's changes."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.compiler.rules import Classification
from cuelang.corpus.audio import read_samples
from cuelang.corpus.columns import Words, column_key
from cuelang.corpus.corrections import TIMES, CorrectionGrid, RefusedError, Spot
from cuelang.corpus.journal import CODE, OUT, Action, Marks
from cuelang.corpus.marks import tiers_to_correct
from cuelang.corpus.model import Corpus, Recording
from cuelang.corpus.tables.sheets import as_text
from cuelang.corpus.textgrids import TiersOf, tiers_for
from cuelang.corpus.tiers import Tier
from cuelang.errors import CuelangError
from cuelang.measures.batch import NEIGHBOURS
from cuelang.measures.doubts import Doubt
from cuelang.measures.run import Run
from cuelang.studies.classify.study import ClassifyStudy, needs_tuning
from cuelang.studies.inputs import load, load_to_apply, studied_column, with_classes
from cuelang.studies.study import Options
from cuelang.text import folded
from cuelang.tools.explain.scene import HEARD_S, shades
from cuelang.tools.predictions import Classified, predict
from cuelang.tools.review.checking import Checking, checking_of
from cuelang.tools.review.found import Findings, ReviewTokens, known
from cuelang.tools.review.saving import Fixes, TokenPlace
from cuelang.tools.review.tally import ErrorTally
from cuelang.tools.review.tasks import LookAt, ReviewTask, Show, TokenEdit, is_rated
from cuelang.tools.sample import drawn_evenly, shuffled

_LONGEST_S = 3.0  # of a token with its vowel, that is shown; a round number


class Review:
    """Tokens are given by their position. Whoever calls a method other than `sound` or `spectrogram` holds `lock`."""

    def __init__(self, tokens: ReviewTokens, folder: Path, read_corrected: Callable[[], Corpus], run: Run) -> None:
        self.tokens, self.corpus, self.folder = tokens, tokens.corpus, folder
        self.lock = threading.Lock()
        self._read_corrected, self._run = read_corrected, run
        self._tally = ErrorTally(tokens.found)
        self._classified: Classified | None = None  # until the next change
        self._predicted: dict[int, str | None] = {}  # by row, as last classified
        self._studied = column_key(studied_column(tokens.rules.files) or "") if tokens.rules else ""
        self.sound = lru_cache(128)(self._sound)
        self.fixes = Fixes(folder, self.corpus, self._new_tiers, self._on_reading)
        self.fixes.look_for_changes()

    # Which tokens, and how far the work has come.

    def about(self) -> dict[str, Any]:
        """What the page can offer to choose from."""
        tokens, study = self.tokens, self.tokens.rules.study if self.tokens.rules else None
        codes: dict[str, set[str]] = defaultdict(set)
        if self._studied:
            codes[self._studied] |= set(tokens.classes.names) - set(self.corpus.phone.names)
        ratings = self.fixes.ratings()
        for marks in (*self._tally.marks.values(), *(action.after for action in ratings)):
            for field, code in marks.items():
                if field.startswith(CODE) and code:
                    codes[field.removeprefix(CODE)].add(code)
        aspects = [aspect for aspect in self._tally.is_checked if self._applies(aspect).any()]
        return {
            "tokens": tokens.selection.text,
            "folder": str(self.folder),
            "aspects": aspects if tokens.are_stops.mean() >= 0.5 else aspects[::-1],
            "speakers": list(self.corpus.speaker.take(tokens.rows).counts()),
            "classes": list(self._classes().counts()),
            "classifies": isinstance(study, Classification),
            "codes": {name: sorted(words) for name, words in codes.items()},
            "raters": sorted({action.rater for action in ratings}),
        }

    def queue(self, task: ReviewTask) -> dict[str, Any]:
        """The tokens in their order, and the place of the first that is not done."""
        self.fixes.look_for_changes()
        if task.shows_findings:
            return {"tokens": self._by_doubt(task).tolist(), "first": 0}
        drawn = self._drawn(task)
        first = np.append(self._done(task)[drawn], False).argmin()
        return {"tokens": drawn.tolist(), "first": int(first), "field": task.what}

    def progress(self, task: ReviewTask) -> dict[str, Any]:
        if not task.shows_findings:
            drawn = self._drawn(task)
            return {"done": int(self._done(task)[drawn].sum()), "of": len(drawn)}
        return self._tally.progress(task.aspect, self._doubt(task.aspect).chance, self._in_groups(task))

    def _applies(self, aspect: LookAt) -> Mask:
        if aspect == LookAt.CODE:
            return np.ones(len(self.tokens), bool)
        return self.tokens.are_stops if aspect == LookAt.VOT else ~np.isnan(self.tokens.labelled_vowels[:, 0])

    def _doubt(self, aspect: LookAt) -> Doubt:
        return self.tokens.vot_doubt if aspect == LookAt.VOT else self.tokens.formant_doubt

    def _classes(self) -> Words:
        """With the codes that were given here, if those are the study's classes."""
        field = CODE + self._studied
        coded = {token: marks[field] for token, marks in self._tally.marks.items() if field in marks}
        if not coded:
            return self.tokens.classes
        return Words.of(coded.get(token, name) for token, name in enumerate(self.tokens.classes.tolist()))

    def _in_groups(self, task: ReviewTask) -> Mask:
        rows, among = self.tokens.rows, self._applies(task.aspect).copy()
        if task.speaker:
            among &= self.corpus.speaker.take(rows).among([task.speaker])
        if task.of_class:
            among &= self._classes().among([task.of_class])
        if task.word:
            words = self.corpus.context.get("word", Words.unknown(len(self.corpus))).take(rows)
            among &= words.among(word for word in words.names if folded(word) == folded(task.word))
        return among

    def _by_doubt(self, task: ReviewTask) -> Ints:
        chance, is_checked = self._doubt(task.aspect).chance, self._tally.is_checked[task.aspect]
        among = self._in_groups(task) & (is_checked if task.show == Show.CHECKED else ~is_checked)
        if task.show == Show.UNMEASURED:
            among &= np.isnan(chance)
        elif task.show == Show.ERRORS:
            classified = self._classify()
            correct = classified.columns["correct"]
            assert isinstance(correct, Words)
            among &= np.isin(self.tokens.rows, classified.rows[correct.among(["FALSE"])])
        chosen = np.flatnonzero(among)
        return chosen[np.argsort(-chance[chosen], kind="stable")]  # an unknown doubt comes last

    @cached_property
    def _random_order(self) -> Ints:
        return shuffled(self.corpus, self.tokens.rows)

    def _drawn(self, task: ReviewTask) -> Ints:
        """A blind sample is a simple random one, to speak for the corpus. One to code is that of `--sample`."""
        tokens = self.tokens
        if task.rater or not task.size:
            return self._random_order[self._applies(task.aspect)[self._random_order]][: task.size or None]
        return _drawn_evenly(tokens, task.size)

    def _done(self, task: ReviewTask) -> Mask:
        """Which tokens have been rated, or coded."""
        if task.rater:
            rated = {place for place, marks in self.fixes.rated(task.rater).items() if is_rated(task.what, marks)}
            return np.array([place in rated for place in self._places])
        done = self._given_codes(task).known.copy()
        done[[token for token, marks in self._tally.marks.items() if task.what in marks or OUT in marks]] = True
        return done

    # The study with the corrections, as any other command would read it now.

    def _classify(self) -> Classified:
        if self._classified is None:
            if not self.tokens.rules:
                raise RefusedError("to review the rules' errors, start the review with --cues")
            files, corpus = self.tokens.rules.files, self._read_corrected()
            if not np.array_equal(corpus.start, self.corpus.start):
                raise RefusedError("the corpus's phones have changed since this review began; start it again")
            rules, corpus = load_to_apply(files, with_classes(files, corpus))
            if needs_tuning(rules):
                rules, _ = load(ClassifyStudy(rules, corpus, Options(run=self._run)).tune().files, corpus)
            self._classified = predict(rules, corpus, self._run)
            self._predicted = dict(
                zip(self._classified.rows.tolist(), self._classified.predicted.tolist(), strict=True)
            )
        return self._classified

    def checking(self) -> Checking:
        def predictions(name: str) -> Mapping[int, str | None]:
            if self._studied != name:
                return {}
            try:
                self._classify()
            except CuelangError as error:  # untuned cues may have too few codes yet
                self.fixes.tell(f"The rules are not compared with the raters: {error}")
                return {}
            return self._predicted

        settings = self.tokens.rules.settings if self.tokens.rules else {}
        return checking_of(self._read_corrected(), None, settings, self._run, predictions)

    # One token.

    def marks(self, task: ReviewTask, token: int) -> Marks:
        """A rater is told only of their own, and a coder of no mark."""
        if task.rater:
            return self.fixes.rated(task.rater).get(self._places[token], {})
        marks = self._tally.marks.get(token, {})
        if task.aspect != LookAt.CODE:
            return {name: value for name, value in marks.items() if not name.startswith(CODE)}
        given = self._given_codes(task).at(token)
        return ({task.what: given} if given else {}) | {name: marks[name] for name in (task.what, OUT) if name in marks}

    def _given_codes(self, task: ReviewTask) -> Words:
        """Those that the corpus's own files give."""
        for name, column in self.corpus.columns.items():
            if task.aspect == LookAt.CODE and column_key(name) == column_key(task.code):
                return as_text(column.take(self.tokens.rows))
        return Words.unknown(len(self.tokens))

    def shown(self, task: ReviewTask, token: int) -> dict[str, Any]:
        """What the page needs beside the sound. Unless the task shows findings, all of it comes from the labels."""
        corpus, row, recording = self.corpus, int(self.tokens.rows[token]), self.tokens.recording(token)
        fault = "" if task.rater else self.fixes.fault(recording)  # this also reads the file, if it has changed
        begin, finish = self._heard(token)
        first, last = corpus.start[recording.rows.start : recording.rows.stop].searchsorted([begin, finish]).tolist()
        near, (start, end) = recording.rows[max(first - 1, 0) : last], self.tokens.labelled_vowels[token].tolist()
        named = row
        if task.aspect == LookAt.FORMANTS:  # they can be judged only if one knows the vowel
            named = next((at for at in near if corpus.start[at] == start), row)
        shown = {
            "token": token,
            "recording": recording.name,
            "speaker": corpus.speaker.at(row),
            "label": corpus.label.at(named) or "",
            "word": corpus.context["word"].at(named) if "word" in corpus.context else None,
            "own": [corpus.start[row], corpus.end[row]],
            "phones": [[corpus.start[at], corpus.end[at], corpus.label.at(at) or ""] for at in near],
            "vowel": None if np.isnan(start) else [start, end],
            "heard": [begin, finish],
            "rate": recording.rate,
            "marks": self.marks(task, token),
            "fault": fault,
        }
        return shown | self._findings(task, token) if task.shows_findings else shown

    def _findings(self, task: ReviewTask, token: int) -> dict[str, Any]:
        tokens, row, recording = self.tokens, int(self.tokens.rows[token]), self.tokens.recording(token)
        found, at = tokens.found, token
        if grid := self.fixes.grid(recording):
            near = _around(row, recording)
            phones = {other: marks for other in near if (marks := grid.of_phone(other)).keys() & TIMES.keys()}
            formants = list(grid.formant_marks(recording, *self._heard(token)))
            if phones or formants:
                found, at = tokens.measured_again(token, phones, formants), 0
        doubt, frames = self._doubt(task.aspect), np.column_stack([found.track.times[at], found.track.values[at]])
        return {
            "values": found.as_marks(at),
            "original": tokens.found.as_marks(token),
            "track": [list(map(known, frame)) for frame in frames if not np.isnan(frame[0])],
            "formant_span": self._formant_span(token, found, at),
            "doubt": known(doubt.chance[token]),
            "reason": doubt.reason.at(token),
            "mistaken": [self._classes().at(token), self._predicted.get(row)] if task.show == Show.ERRORS else None,
        }

    def _formant_span(self, token: int, found: Findings, at: int) -> list[float] | None:
        """Where a point is both the token's and within its measured vowel."""
        vowel, (start, end) = self._spot(token).vowel, found.vowel[at].tolist()
        return [max(vowel[0], start), min(vowel[1], end)] if vowel and not np.isnan(start) else None

    def _heard(self, token: int) -> tuple[float, float]:
        row = self.tokens.rows[token]
        edges = [self.corpus.start[row], self.corpus.end[row], *self.tokens.labelled_vowels[token]]
        first = max(float(np.nanmin(edges)), edges[0] - _LONGEST_S)
        last = min(float(np.nanmax(edges)), first + 2 * _LONGEST_S)
        rate, duration = self.tokens.recording(token).rate, self.tokens.recording(token).duration
        return round(max(first - HEARD_S, 0) * rate) / rate, min(last + HEARD_S, duration)

    def _sound(self, token: int) -> Floats:
        """The samples of the stretch that is heard."""
        samples: Floats = np.nan_to_num(read_samples(self.tokens.recording(token), *self._heard(token)))
        samples -= samples.mean()
        return samples

    def spectrogram(self, token: int, start: float, end: float, columns: int, top: float, range_db: float) -> Floats:
        edges = np.linspace(start, end, columns + 1) - self._heard(token)[0]
        return shades(self.sound(token), self.tokens.recording(token).rate, (edges[1:] + edges[:-1]) / 2, top, range_db)

    # Changes.

    def save(self, task: ReviewTask, edits: Sequence[TokenEdit]) -> list[str]:
        """Gives the reasons for those that were refused. After a FileError, the same edits may be tried again."""
        actions = [self._action(task, edit) for edit in edits]
        if task.rater:
            return self.fixes.rate(actions)
        self._classified = None
        try:
            return self.fixes.save([(self._spot(edit.token), each) for edit, each in zip(edits, actions, strict=True)])
        finally:
            for edit in edits:
                row, recording = int(self.tokens.rows[edit.token]), self.tokens.recording(edit.token)
                near = self.tokens.within(_around(row, recording))  # they may share its vowel
                self._take_marks(near, self.fixes.grid(recording))

    def _action(self, task: ReviewTask, edit: TokenEdit) -> Action:
        token, spot = edit.token, self._spot(edit.token)
        for name, value in edit.after.items():
            if not (self._applies(task.aspect)[token] and task.allows(name, value, self._heard(token))):
                raise RefusedError(f"{str(value)[:40]} is no possible value of '{name[:40]}' here")
        if not task.rater and task.what in edit.after and self._given_codes(task).at(token):
            raise RefusedError(f"this token has its {task.code} from your own files; change it there")
        action = Action(
            datetime.now(UTC).isoformat(timespec="microseconds"),
            spot.recording.name,
            *self._places[token][1:],
            label=self.corpus.label.at(spot.row),
            vowel=list(spot.vowel) if spot.vowel else None,
            before={name: edit.before.get(name) for name in edit.after},
            after=edit.after,
            among=self.tokens.selection.text,
            looked_at=task.aspect,
            chosen=task.chosen,
        )
        if not task.rater:
            return replace(action, found=spot.found)
        draw = int(np.flatnonzero(self._drawn(replace(task, size=0)) == token)[0]) + 1
        was_checked = task.aspect != LookAt.CODE and bool(self._tally.is_checked[task.aspect][token])
        return replace(action, rater=task.rater, draw=draw, was_checked=was_checked)

    @cached_property
    def _places(self) -> list[TokenPlace]:
        corpus, rows = self.corpus, self.tokens.rows
        middles = ((corpus.start[rows] + corpus.end[rows]) / 2).round(6).tolist()
        return list(zip(corpus.recording.take(rows).tolist(), corpus.speaker.take(rows).tolist(), middles, strict=True))

    def _spot(self, token: int) -> Spot:
        tokens = self.tokens
        both = tokens.labelled_vowels[token], tokens.found.vowel[token]
        vowel = None if np.isnan(both[0][0]) else (float(np.fmin(*both)[0]), float(np.fmax(*both)[1]))
        return Spot(tokens.recording(token), int(tokens.rows[token]), vowel, tokens.found.as_marks(token))

    @cached_property
    def _tiers_of(self) -> TiersOf:
        """Marks from the corpus's other files are left there, and are not copied as if they had been made here."""
        nothing, found = Words.unknown(len(self.corpus)), self.tokens.found
        recordings = tuple(replace(each, formant_marks=()) for each in self.corpus.recordings)
        bare = replace(self.corpus, recordings=recordings, mark_source=nothing, skipped=nothing, closure_mark=None)
        return tiers_to_correct(bare, self.tokens.rows, found.times["burst"], found.times["voicing"], found.middles)

    def _new_tiers(self, recordings: Sequence[Recording]) -> list[Tier]:
        """What `measure --textgrids` would write, so that the recording's other tokens can be corrected in Praat."""
        return tiers_for(self.corpus, recordings, self._tiers_of)

    def _on_reading(self, recordings: Sequence[Recording], grid: CorrectionGrid | None) -> None:
        self._classified = None
        for recording in recordings:
            self._take_marks(self.tokens.within(recording.rows), grid)

    def _take_marks(self, tokens: range, grid: CorrectionGrid | None) -> None:
        for token in tokens:
            self._tally.note(token, grid.marks(self._spot(token)) if grid else {})


def _around(row: int, recording: Recording) -> range:
    return range(max(row - NEIGHBOURS, recording.rows.start), min(row + NEIGHBOURS + 1, recording.rows.stop))


@lru_cache(4)
def _drawn_evenly(tokens: ReviewTokens, size: int) -> Ints:
    """The phones take turns where the classes are what is to be coded."""
    classes = tokens.classes if tokens.classes.known.all() else tokens.corpus.phone.take(tokens.rows)
    return drawn_evenly(tokens.corpus, tokens.rows, classes, size)
