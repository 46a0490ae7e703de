"""Recognized words, and their errors against the word tier."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cuelang.arrays import Floats, Ints
from cuelang.corpus.columns import Numbers, Words
from cuelang.corpus.formats.textgrid import format_textgrid
from cuelang.corpus.model import Corpus, Recording
from cuelang.corpus.tables.export import TABLE_SUFFIXES, write_table
from cuelang.corpus.textgrids import by_file_name
from cuelang.corpus.tiers import Tier
from cuelang.errors import FileError, Notice
from cuelang.learn.intervals import Interval, student
from cuelang.output.writer import Kind, check_file, check_folder, save_files
from cuelang.studies.results import Result
from cuelang.studies.tables import COUNT, Figure, ResultColumn, ResultTable, percentage, percentage_range, share_figure
from cuelang.wording import counted


@dataclass(frozen=True)
class WordError:
    words: int  # in the word tier
    substitutions: int
    deletions: int
    insertions: int
    word_error: float
    interval: Interval | None  # 95%, over speakers; none for one speaker

    @classmethod
    def of(cls, edits: Ints, speakers: Ints) -> "WordError":
        """From `edits_of` some words, and who said each."""
        speaker = np.unique(speakers, return_inverse=True)[1]
        rate, interval = ratio(np.bincount(speaker, edits.sum(axis=1)), np.bincount(speaker))
        substitutions, deletions, insertions = edits.sum(axis=0).tolist()
        return cls(len(edits), substitutions, deletions, insertions, rate, interval)


def ratio(tops: Floats | Ints, bottoms: Floats | Ints) -> tuple[float, Interval | None]:
    """The ratio of two sums over speakers. Its interval is Student's, as a bootstrap of a few is too narrow."""
    rate, size = float(tops.sum() / bottoms.sum()), len(tops)
    if size < 2:
        return rate, None
    margin = student(0.95, size - 1) * float((tops - rate * bottoms).std(ddof=1) * size**0.5 / bottoms.sum())
    return rate, (max(rate - margin, 0), rate + margin)


def edits_of(said: Sequence[str], found: Sequence[str]) -> Ints:
    """(words said, 3): the fewest substitutions, deletions and insertions. One of those counts for the next word."""
    from rapidfuzz.distance import Levenshtein

    edits = np.zeros((len(said), 3), int)
    for edit in Levenshtein.editops(said, found) if said else ():
        edits[min(edit.src_pos, len(said) - 1), ("replace", "delete", "insert").index(edit.tag)] += 1
    return edits


def check_output(path: Path, corpus: Corpus) -> None:
    """Refuse a place in which the words would replace a file of the user's."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        check_file(path, Kind.SCORES)
    elif path.suffix.lower() in (".textgrid", ".json", ".xlsx") and not path.is_dir():
        raise FileError(
            "this is not a name for a table or a folder; end it in .csv or .tsv, or name a folder for TextGrids", path
        )
    else:
        check_folder(path, by_file_name(corpus))


class _GroupErrors(NamedTuple):
    by: str
    group: str
    errors: WordError


class _RecognizedWord(NamedTuple):
    recording: str
    speaker: str | None
    word: str
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Recognized(Result):
    """What was heard in a corpus. `tokens` counts the words of its word tiers, and `dropped` counts recordings."""

    corpus: Corpus
    found: Mapping[Recording, Sequence[tuple[str, float, float]]]  # each word, its start and its end
    lexicon: int  # words
    errors: WordError | None  # none without a word tier, like the next
    outside_lexicon: float | None  # the share of the words said
    groups: Mapping[str, Mapping[str, WordError]]  # by what was asked for, then by its value

    @property
    def word_error(self) -> float | None:
        return self.errors.word_error if self.errors else None

    @property
    def seconds(self) -> float:
        return sum(recording.duration for recording in self.found)

    def headline(self) -> str:
        heard = f"{counted(sum(map(len, self.found.values())), 'word')} in {counted(len(self.found), 'recording')}"
        return heard + (f", word error {self.word_error:.1%}" if self.errors else "")

    def figures(self) -> list[Figure]:
        errors = asdict(self.errors) if self.errors else {}
        return [
            Figure("recordings", len(self.found)),
            Figure("seconds", round(self.seconds, 2)),
            Figure("lexicon", self.lexicon),
            Figure("outside_lexicon", self.outside_lexicon),
            share_figure("word_error", self.word_error, "word error", errors.get("interval"), ""),
            *(Figure(name, errors.get(name)) for name in ("substitutions", "deletions", "insertions")),
        ]

    def result_tables(self) -> list[ResultTable[Any]]:
        columns: list[ResultColumn[_GroupErrors]] = [
            ResultColumn("by", "by"),
            ResultColumn("group", "group"),
            ResultColumn("words", "words", COUNT, lambda row: row.errors.words),
            ResultColumn("substitutions", read=lambda row: row.errors.substitutions),
            ResultColumn("deletions", read=lambda row: row.errors.deletions),
            ResultColumn("insertions", read=lambda row: row.errors.insertions),
            ResultColumn("word_error", "word error", percentage(1), lambda row: row.errors.word_error),
            ResultColumn("low", read=lambda row: row.errors.interval and row.errors.interval[0]),
            ResultColumn("high", read=lambda row: row.errors.interval and row.errors.interval[1]),
            ResultColumn(None, "95% interval", percentage_range(1), lambda row: row.errors.interval),
        ]
        groups = [_GroupErrors(by, name, errors) for by, own in self.groups.items() for name, errors in own.items()]
        words = [
            _RecognizedWord(recording.name, self.speaker(recording), *word)
            for recording, own in self.found.items()
            for word in own
        ]
        word_columns = [ResultColumn[_RecognizedWord](key) for key in _RecognizedWord._fields]
        return [ResultTable("word_error_by", columns, groups), ResultTable("words", word_columns, words)]

    def speaker(self, recording: Recording) -> str | None:
        return self.corpus.speaker.take(np.array([recording.rows.start])).tolist()[0]

    def save(self, path: Path | str) -> list[Notice]:
        """The words as a table, if `path` ends in .csv or .tsv; else as TextGrids in that folder."""
        path, words = Path(path), self.tables()["words"]
        check_output(path, self.corpus)
        if path.suffix.lower() in TABLE_SUFFIXES:
            names = {name: Words.of(word[name] for word in words) for name in ("recording", "speaker", "word")}
            times = {name: Numbers(np.array([word[f"{name}_s"] for word in words]), "s") for name in ("start", "end")}
            return write_table(path, {**names, **times}, Kind.SCORES)
        files: dict[str, str] = {}
        for name, recordings in by_file_name(self.corpus).items():
            tiers = [self._tier(each, len(recordings) > 1) for each in recordings if each in self.found]
            files |= {name: format_textgrid(tiers, recordings[0].duration)} if tiers else {}
        return save_files(path, files, leave_edited=True)

    def _tier(self, recording: Recording, shared: bool) -> Tier:
        name = f"{self.speaker(recording)} - recognized" if shared else "recognized"
        return Tier.of_intervals(name, ((start, end, word) for word, start, end in self.found[recording]))
