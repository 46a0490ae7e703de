"""Excerpts of many recordings, analysed together: one short file has too few tokens to keep numpy busy."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelang.acoustics.manners import probability, quick_likelihoods
from cuelang.acoustics.quality import find_clipped
from cuelang.acoustics.sound import RATE, Sound, Tape, resample
from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.columns import Words
from cuelang.corpus.ipa import RELEASED, features
from cuelang.corpus.model import NO_BURST, PAUSE, Corpus, Recording
from cuelang.measures.cache import Analysis

# The pieces in which recordings are read and analysed, and all that an analysis may know of their labels.

# Long recordings are read in pieces, to keep memory small. The sizes are round numbers.
BLOCK_S = 60  # an excerpt holds the phones that begin in one such block of its recording
MARGIN_S = 1  # the audio that is read before and after those phones and their neighbours
REACH_S = 30  # the furthest from the block that any audio is read
NEIGHBOURS = 3  # how many phones to each side of a token an analysis can see

Kept = TypeVar("Kept")


class Manner(IntEnum):
    """A phone's place and voicing are left out on purpose: no measure may give away what a study predicts."""

    PAUSE = 0
    STOP = 1  # affricates, implosives and clicks too
    VOWEL = 2
    SONORANT = 3
    OTHER = 4  # mostly fricatives
    UNKNOWN = 5  # labels that the phone set lacks, and speech that is not transcribed


Place = tuple[str, int, int, float]  # an audio file, its channel, and where a stretch of it begins and finishes
Labels = NDArray[np.void]  # an array of LABEL, which is all that an analysis knows of a phone
LABEL: np.dtype[Any] = np.dtype(
    [
        *((time, "f8") for time in ("start", "end", "closure", "burst", "voicing")),
        ("manner", "i1"),
        ("fricated", "?"),
        ("unreleased", "?"),
        ("focus", "f8", 2),
        ("heard_next", "i1"),  # a `Heard`
    ]
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Focused(Corpus):
    """A corpus in which measures read another stretch in place of each row's vowel."""

    focus: Floats  # (rows, 2): where it starts and ends


def unmarked(start: float, end: float, manner: Manner) -> Labels:
    """One label, of which nothing more is known."""
    return np.array([(start, end, np.nan, np.nan, np.nan, manner, False, False, np.nan, 0)], LABEL)


def labels_of(corpus: Corpus, ignore_marks: bool) -> Labels:
    labels = np.zeros(len(corpus), LABEL)
    labels["start"], labels["end"] = corpus.start, corpus.end
    labels["manner"], labels["fricated"] = manners(corpus.phone), are_fricated(corpus.phone)
    labels["closure"] = labels["burst"] = labels["voicing"] = np.nan
    if not ignore_marks:
        labels["burst"], labels["voicing"] = corpus.burst_mark, corpus.voicing_mark
        labels["unreleased"] = corpus.mark_source.among(["unreleased", NO_BURST])
        if corpus.closure_mark is not None:
            labels["closure"] = corpus.closure_mark
    labels["focus"] = corpus.focus if isinstance(corpus, Focused) else np.nan
    if corpus.heard_next is not None:
        labels["heard_next"] = corpus.heard_next
    return labels


def manners(phones: Words) -> Ints:
    """The `Manner` of each phone. An unknown phone has the code -1, and so takes the last entry."""
    return np.array([*map(_manner, phones.names), Manner.UNKNOWN])[phones.codes]


def are_fricated(phones: Words) -> Mask:
    """The fricatives and affricates, whose noise may lie far above 8 kHz."""
    return phones.among(name for name in phones.names if features(name) & {"fricative", "affricate"})


def _manner(phone: str) -> Manner:
    if phone == PAUSE:
        return Manner.PAUSE
    classes = features(phone)
    if "vowel" in classes:
        return Manner.VOWEL
    if classes.intersection(RELEASED):
        return Manner.STOP
    if classes <= {"consonant"}:  # a slot such as C1, of no known manner
        return Manner.UNKNOWN
    return Manner.SONORANT if classes & {"sonorant", "nasal", "liquid", "glide", "approximant"} else Manner.OTHER


@dataclass(frozen=True, eq=False)
class Stretch:
    """A part of a recording to read. Its bounds come of the labels alone, never of which tokens are chosen."""

    recording: Recording
    begin: int  # in whole seconds, so that the samples of any two rates line up
    finish: float
    labels: Labels  # its phones, with their neighbours
    tokens: Ints  # indices into `labels`

    @cached_property
    def place(self) -> Place:
        """Equal for stretches that have the same audio."""
        return str(self.recording.audio), self.recording.channel, self.begin, self.finish


def stretches(recording: Recording, labels: Labels, tokens: Ints) -> Iterator[Stretch]:
    """The stretches that hold `tokens`, which are increasing indices into the recording's `labels`."""
    if not recording.audio.is_absolute():  # a worker may start in another folder
        recording = replace(recording, audio=recording.audio.absolute())
    blocks = labels["start"] // BLOCK_S
    for block in sorted(set(blocks[tokens].tolist())):
        first, last = np.searchsorted(blocks, [block, block + 1])
        low = max(first - NEIGHBOURS, 0)
        near = labels[low : last + NEIGHBOURS]
        begin = max(near["start"][0] - MARGIN_S, block * BLOCK_S - REACH_S, 0)
        finish = min(near["end"][-1] + MARGIN_S, (block + 1) * BLOCK_S + REACH_S, recording.duration)
        yield Stretch(recording, math.floor(begin), finish, near, tokens[blocks[tokens] == block] - low)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A stretch of at most two minutes with its audio. Times are in seconds from the start of the recording."""

    stretch: Stretch
    audio: Floats  # at the recording's own rate, less its mean
    settings: Mapping[str, float]
    offset: float = 0  # that mean
    _kept: dict[Hashable, Any] = field(default_factory=dict)  # copies with other tokens share it

    def once(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """What `make` gave when this audio was first asked for `key`, by whichever tokens."""
        if key not in self._kept:
            self._kept[key] = make()
        kept: Kept = self._kept[key]
        return kept

    def samples(self, rate: int = RATE) -> Floats:
        """The audio from `begin` on, at 16 kHz unless told otherwise."""
        return self.once(rate, lambda: resample(self.audio, self.stretch.recording.rate, rate))

    def moved_to(self, tape: Tape) -> "Excerpt":
        """The same excerpt, with its samples at 16 kHz kept on the tape and nowhere else."""
        samples = tape.add(self.samples(), self.begin)
        audio = samples if self.stretch.recording.rate == RATE else self.audio
        return replace(self, audio=audio, _kept={RATE: samples})

    def likelihoods(self) -> Floats:
        """How much each 10 ms from `begin` on sounds like each `Manner`, as (manners, frames)."""
        return self.once("likelihoods", lambda: quick_likelihoods(self.samples()))

    def sonorous(self) -> Floats:
        """The probability that each of those frames is a vowel or a sonorant."""
        return self.once("sonorous", lambda: probability(self.likelihoods(), [Manner.VOWEL, Manner.SONORANT]))

    def clipped(self) -> Floats:
        """The times of the samples that are clipped, in order."""
        return self.once("clipped", lambda: self.begin + find_clipped(self.audio) / self.stretch.recording.rate)

    @property
    def begin(self) -> float:
        return self.stretch.begin

    @property
    def start(self) -> Floats:
        """Where each token begins."""
        return self.stretch.labels["start"][self.stretch.tokens]

    @property
    def end(self) -> Floats:
        return self.stretch.labels["end"][self.stretch.tokens]


# Excerpts of many recordings, analysed together: one short file has too few tokens to keep numpy busy.

_PAUSES = unmarked(np.nan, np.nan, Manner.PAUSE).repeat(NEIGHBOURS)


class Batch:
    """What a pooled analysis is given. Its result for one token must not depend on the others."""

    def __init__(
        self,
        excerpts: Sequence[Excerpt],
        settings: Mapping[str, float],
        speakers: Sequence[str] = (),
        voice: Callable[[str], Sequence[Excerpt]] = lambda _: (),
        tape: Tape | None = None,
    ) -> None:
        """A `tape` holds each piece of the excerpts' audio once, in their order."""
        self.excerpts = excerpts
        self.settings = settings
        self.speakers = speakers  # for each excerpt, a key that changes with the speaker's sample of vowels
        self.voice = voice  # that sample, by its key
        self.counts = [len(excerpt.stretch.tokens) for excerpt in excerpts]
        # Batches made by `of` share the next three.
        self._pieces = {excerpt.stretch.place: excerpt for excerpt in excerpts}  # each piece of audio, once
        self._joined = {RATE: tape.sound()} if tape else {}  # those pieces end to end, by sampling rate
        self._known: dict[str, dict[bytes, Floats]] = {}  # what `once` has found
        self._results: dict[Analysis, Floats] = {}

    def of(self, excerpts: Sequence[Excerpt], speakers: Sequence[str] = ()) -> "Batch":
        """A batch of other tokens. It copies no audio that this one holds."""
        batch = Batch(excerpts, self.settings, speakers, self.voice)
        batch._known = self._known
        if batch._pieces.keys() <= self._pieces.keys():
            batch._pieces, batch._joined = self._pieces, self._joined
        return batch

    @cached_property
    def _labels(self) -> Labels:
        """The labels of all excerpts, with pauses between them so that no token has a neighbour in another."""
        parts = [_PAUSES]
        for excerpt in self.excerpts:
            parts += [excerpt.stretch.labels, _PAUSES]
        return np.frombuffer(b"".join(part.tobytes() for part in parts), LABEL)  # numpy joins records slowly

    @cached_property
    def _tokens(self) -> Ints:
        """Where each token lies in `_labels`."""
        stretches = [excerpt.stretch for excerpt in self.excerpts]
        firsts = np.cumsum([NEIGHBOURS, *(len(stretch.labels) + NEIGHBOURS for stretch in stretches)])
        return np.concatenate([each.tokens + first for each, first in zip(stretches, firsts, strict=False)])

    def __len__(self) -> int:
        return len(self._tokens)

    def phones(self, offset: int | Ints = 0) -> Labels:
        """The label of each token, or of the phone up to three places from it."""
        labels: Labels = self._labels.take(self._tokens + offset)
        return labels

    def sound(self, rate: int = RATE) -> Sound:
        """The audio, with an entry for each token."""
        if rate not in self._joined:
            samples = [piece.samples(rate) for piece in self._pieces.values()]
            begins = [piece.begin for piece in self._pieces.values()]
            self._joined[rate] = Sound.join(samples, rate, begins)
        numbers = {place: number for number, place in enumerate(self._pieces)}
        piece_of_token = np.repeat([numbers[excerpt.stretch.place] for excerpt in self.excerpts], self.counts)
        return self._joined[rate].take(piece_of_token)

    def once(self, name: str, rows: Ints, times: Floats, find: Callable[[Ints], Floats]) -> Floats:
        """`find(rows)`, for a result that depends only on a token's recording and its row of `times`.

        Tokens often share a phone, as a stop and its vowel do. `find` is not asked about one that this
        batch, or another made by `of`, has had before. There must be at least one row.
        """
        places = [(each.stretch.recording.rows.start, each.begin, each.stretch.finish) for each in self.excerpts]
        identities = np.column_stack([np.repeat(places, self.counts, 0), times])
        keys = [identity.tobytes() for identity in identities[rows]]
        known = self._known.setdefault(name, {})
        new_rows = {key: row for key, row in zip(keys, rows.tolist(), strict=True) if key not in known}
        if new_rows:
            found = find(np.array(list(new_rows.values())))
            known.update(zip(new_rows, found, strict=True))
        return np.array([known[key] for key in keys])

    def result(self, analysis: Analysis) -> Floats:
        if analysis not in self._results:
            self._results[analysis] = self._run(analysis)
        return self._results[analysis]

    def _run(self, analysis: Analysis) -> Floats:
        if analysis.pooled:
            return analysis.function(self, *analysis.arguments)
        # It sees only the settings that it declares, so that no other can make its cached results stale.
        settings = {name: value for name, value in self.settings.items() if name in analysis.settings}
        parts = [analysis.function(replace(each, settings=settings), *analysis.arguments) for each in self.excerpts]
        if [len(part) for part in parts] != self.counts:
            raise ValueError(f"the analysis {analysis.function.__name__} must give one entry for each token")
        results: Floats = np.concatenate(parts)
        return results if results.dtype.kind == "f" else results.astype(float)
