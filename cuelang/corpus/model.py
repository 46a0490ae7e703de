"""A corpus once it is read: one row for each phone, whatever files it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.columns import Column, Words, column_key
from cuelang.errors import Notice

PAUSE = "‖"
NO_BURST = "marked absent"  # the source of a mark that says that a stop has no burst
EXCLUDED = "excluded by x"  # why a phone that a person has left out is skipped
VOWEL_REACH = 0.02  # in seconds: a vowel's sound may begin or end this far outside its label
CEILINGS = 3000, 8000  # in Hz: the lowest and the highest formant ceiling that a user can give


class SpeakerSource(StrEnum):
    """What said who speaks. The values complete the sentence "The speakers come from ..."."""

    STATED = "what you stated"
    TABLE = "a table"
    TIERS = "the label files"  # a guess, as an aligner may give every tier the same name
    CODES = "codes such as subj01"
    FOLDERS = "folders"  # a guess, as folders may hold topics or conditions


class Heard(IntEnum):
    """What was guessed to follow a labelled consonant, where the next phone has no label."""

    NOTHING = 0  # no guess was made
    VOWEL = 1
    SONORANT = 2  # a liquid, a glide, a nasal, or a vowel that cannot be told from one
    OTHER = 3  # another consonant, or nothing clear
    PAUSE = 4


NOT_LABELLED = "not labelled"  # why the rows between the labels of such a corpus are skipped
# Why a consonant does not count as before a vowel.
NO_VOWEL = {
    Heard.SONORANT: "heard before a sonorant or a doubtful vowel",
    Heard.OTHER: "heard before no vowel",
    Heard.PAUSE: "heard before a pause",
}


class FormantMark(NamedTuple):
    """A person's value for a formant at one moment."""

    time: float
    formant: int  # 0 is F1
    hertz: float  # NaN says that the vowel does not show this formant


@dataclass(frozen=True)
class Recording:
    """One speaker's phones on one channel of one audio file."""

    name: str  # its path in the corpus, without extension
    audio: Path
    channel: int
    rate: int
    duration: float
    rows: range  # its phones and pauses, in time order
    formant_marks: tuple[FormantMark, ...] = ()  # in time order
    formant_ceiling: float | None = None  # in Hz, where a table gives its speaker one
    delay: int = 0  # how many samples of the file lie before time zero


@dataclass(frozen=True)
class FileUse:
    """What became of one file."""

    path: str
    used: bool
    detail: str  # what it was used as, or why it was skipped
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class TierUse:
    """What became of the tiers of one name."""

    name: str
    role: str
    recordings: int
    column: str | None = None  # the name of the column that it became


@dataclass(frozen=True, eq=False)
class TableNotes:
    """What a table from `measure --cues` says of itself. Both mappings are by `column_key`."""

    implied: Mapping[str, Column] = field(default_factory=dict)  # settings, references, and values by their full names
    deleted: Mapping[str, str] = field(default_factory=dict)  # the values whose columns are gone, with those columns
    are_lost: bool = False  # whether some rows have the columns of cues, but not the notes that say what they hold


@dataclass(frozen=True, eq=False)
class Corpus:
    """Every array and column has one entry a row. Times are in seconds."""

    recordings: tuple[Recording, ...]  # none for a token table
    recording: Words
    speaker: Words  # unknown where nothing says who speaks
    label: Words  # as the user wrote it
    phone: Words  # in IPA, or PAUSE; unknown for a label that the phone set lacks
    start: Floats
    end: Floats
    burst_mark: Floats  # NaN where nobody marked it
    voicing_mark: Floats
    mark_source: Words
    skipped: Words  # why a row may not be a token; unknown for the rows that may
    context: Mapping[str, Words]  # `word`, `word position` and `stress`, where the files give them
    columns: Mapping[str, Column]  # the user's own, named without their unit suffix
    neighbours: Mapping[int, Words]  # a token table's columns of nearby phones in IPA, by offset
    notices: tuple[Notice, ...]
    files: tuple[FileUse, ...] = ()
    phone_set: str = ""
    tiers: tuple[TierUse, ...] = ()
    speakers_from: tuple[SpeakerSource, ...] = ()
    closure_mark: Floats | None = None  # a person's mark, or the start of a stop that is labelled in parts
    word_spans: Floats | None = None  # (rows, 2): where each row's word starts and ends
    origin: Words | None = None  # the name of the folder given that each row is from
    heard_next: Ints | None = None  # a `Heard` for each row, where only some phones are labelled
    table_notes: TableNotes = field(default_factory=TableNotes)

    def __len__(self) -> int:
        return len(self.start)

    @property
    def held(self) -> dict[str, Column]:
        """Its columns and those that a table's notes imply, by `column_key`."""
        return {column_key(name): column for name, column in self.columns.items()} | dict(self.table_notes.implied)

    @property
    def usable(self) -> Mask:
        return self.skipped.codes < 0

    @property
    def speakers_are_guessed(self) -> bool:
        return SpeakerSource.FOLDERS in self.speakers_from

    @property
    def who(self) -> str:
        """What to call one of its speakers: a folder, where nothing says that the folders are people."""
        return "folder" if self.speakers_are_guessed else "speaker"

    def recording_of(self, rows: Ints) -> Ints:
        """Each row's position in `recordings`; -1 in a token table."""
        return np.searchsorted([recording.rows.start for recording in self.recordings], rows, "right") - 1

    def neighbour(self, rows: Ints, offset: int) -> Words:
        """The phone `offset` places after each row. Beyond a recording's ends there is a pause."""
        if offset == 0:
            return self.phone.take(rows)
        if not self.recordings:
            listed = self.neighbours.get(offset)
            return listed.take(rows) if listed else Words.unknown(len(rows))
        inside = (rows + offset < len(self)) & (self.recording_of(rows + offset) == self.recording_of(rows))
        names = self.phone.names if PAUSE in self.phone.names else (*self.phone.names, PAUSE)
        return Words(np.where(inside, self.phone.codes[np.where(inside, rows + offset, 0)], names.index(PAUSE)), names)
