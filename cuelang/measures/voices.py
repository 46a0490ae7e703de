"""Which recordings sound like one voice, and a fixed sample of each voice's vowels.

The range of f0 and the formant ceiling are fitted to that sample. A speaker's name is only a first guess at a voice,
since a folder or a tier's name may cover several people. No choice of tokens changes a voice or its sample.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.formants import third_formants
from cuelang.acoustics.pitch import SEARCH_RANGE, clear_pitch
from cuelang.arrays import Floats, Ints, evenly
from cuelang.corpus.model import EXCLUDED, Corpus, Recording, SpeakerSource
from cuelang.errors import Notice
from cuelang.measures.batch import Batch, Labels, Manner, Stretch, stretches
from cuelang.measures.cache import analysis, audio_stamp, digest
from cuelang.measures.quality import quality_of

# The counts of vowels and recordings are round numbers.
VOWELS = 24  # in a voice's sample
SHORTEST_S = 0.055  # a shorter vowel is mostly transition
HEARD_VOWELS = 12  # of each recording, to tell whose voice it has
SURVEYED = 32  # the recordings of each name in which its voices are sought
LONG_RECORDING = 7  # clear vowels, from which a recording can be judged and fitted alone
# Voices are first told apart by f0, in natural logarithms. A man and a woman differ by about 0.5.
OTHER_PITCH = 0.33
LIKE_PITCH = 0.15  # one person's recordings mostly lie this near to their usual f0
# Words whose f0 is lower by more than CREAK_BELOW are the same person's creak, unless F3 is lower by OTHER_THIRD too.
CREAK_BELOW, OTHER_THIRD = 0.55, 0.04
LEAST_SHARE = 0.2  # of a name's recordings; a few odd words, as on a high tone, are no second voice
# Two recordings of one person seldom differ in size (see `Timbre.distance`) by more than
# SIZE_REACH + SIZE_CHANCE / √(the number of vowels). Among 19 readers of audiobooks, 1 pair in 60 did.
SIZE_REACH, SIZE_CHANCE = 0.4, 0.8
# The `Timbre.distance` from which two voices are measured apart, and from which the user is told of them.
# A name that a person gave is trusted further than one that was guessed from a folder or a tier.
APART_IF_GUESSED, APART_IF_GIVEN = 0.7, 1.3
TOLD_IF_GUESSED, TOLD_IF_GIVEN = 0.9, 1.5


@analysis(pooled=True)
def timbre(batch: Batch) -> Floats:
    """The f0 and F3 of each vowel. Both are unknown unless its voice is plainly regular."""
    phones, sound = batch.phones(), batch.sound()
    times = phones["start"][:, None] + (phones["end"] - phones["start"])[:, None] * (0.25, 0.5, 0.75)
    f0, middles = clear_pitch(sound, times, *SEARCH_RANGE), times[:, 1]
    third = third_formants(sound, middles, quality_of(batch).top)
    return np.column_stack([f0, np.where(np.isnan(f0), np.nan, third)])


class Timbre(NamedTuple):
    """How some speech sounds: the logarithms of its usual f0 and F3."""

    pitch: float
    third: float
    vowels: int  # that these rest on

    @classmethod
    def of(cls, heard: Floats) -> "Timbre":
        """From the results of `timbre`."""
        known = np.log(heard[~np.isnan(heard).any(1)])
        if not len(known):
            return cls(np.nan, np.nan, 0)
        pitch, third = np.median(known, 0).tolist()
        return cls(pitch, third, len(known))

    def distance(self, other: "Timbre") -> float:
        """Over 1 if they are unlikely to be one voice. A larger person has both a lower f0 and a lower F3."""
        size = abs(self.pitch - other.pitch + 2 * (self.third - other.third))
        return size / (SIZE_REACH + SIZE_CHANCE / math.sqrt(min(self.vowels, other.vowels)))


class _Group(NamedTuple):
    """Recordings of one name that have about the same f0."""

    timbre: Timbre
    recordings: list[Recording]


@dataclass(frozen=True, eq=False)
class VoiceSample:
    """The vowels that a voice's range of f0 and formant ceiling are fitted to."""

    key: str  # changes with the sample
    sample: Sequence[tuple[Recording, Labels, Ints]]  # each recording, its labels, and which of them are taken

    def stretches(self) -> list[Stretch]:
        return [stretch for part in self.sample for stretch in stretches(*part)]


def recordings_by_name(corpus: Corpus) -> dict[int, list[Recording]]:
    """By the speaker's code, which is -1 where nothing says who speaks."""
    by_name = defaultdict(list)
    for recording in corpus.recordings:
        if recording.rows:
            by_name[int(corpus.speaker.codes[recording.rows.start])].append(recording)
    return by_name


def spread(recordings: Sequence[Recording], most: int) -> list[Recording]:
    """At most so many of the recordings, evenly spread among them."""
    return [recordings[number] for number in evenly(np.arange(len(recordings)), most).tolist()]


class Voices:
    """Whose voice each recording has. A "name" here is a speaker's code.

    Until a recording has been heard, it is taken to have the same voice as all others of its name, as most do.
    """

    def __init__(self, corpus: Corpus, labels: Labels) -> None:
        self._corpus, self._labels = corpus, labels
        is_speech = corpus.usable | corpus.skipped.among([EXCLUDED])  # leaving one vowel out must not move the others
        self._is_vowel = (labels["manner"] == Manner.VOWEL) & (corpus.end - corpus.start > SHORTEST_S) & is_speech
        self._by_name = recordings_by_name(corpus)
        self._guessed = SpeakerSource.FOLDERS in corpus.speakers_from or SpeakerSource.TIERS in corpus.speakers_from
        self._apart = APART_IF_GUESSED if self._guessed else APART_IF_GIVEN
        self._told = TOLD_IF_GUESSED if self._guessed else TOLD_IF_GIVEN
        self._heard: dict[range, Floats] = {}  # the `timbre` of each recording, which is known by its rows
        self._groups: dict[int, list[_Group]] = {}  # by name: one, or a lower and a higher
        self._strays: dict[int, list[_Group]] = defaultdict(list)  # long recordings that are like none of those
        self._voices: dict[range, VoiceSample] = {}  # by recording
        self._assumed: dict[int, VoiceSample] = {}  # by name
        self._stamp = cache(audio_stamp)

    def of(self, recording: Recording) -> VoiceSample:
        if recording.rows not in self._voices:
            self._voices[recording.rows] = self._assumed_voice(recording)
        return self._voices[recording.rows]

    def _assumed_voice(self, recording: Recording) -> VoiceSample:
        name = self._name(recording)
        if name < 0:  # nothing says who speaks
            return self._voice([recording])
        if name not in self._assumed:
            self._assumed[name] = self._voice(self._by_name[name])
        return self._assumed[name]

    def unheard(self, recordings: Iterable[Recording]) -> list[Recording]:
        """What must be heard to know the voices of these recordings."""
        shared = [each for each in recordings if self._name(each) >= 0 and len(self._by_name[self._name(each)]) > 1]
        surveyed = [each for name in set(map(self._name, shared)) for each in self._survey(name)]
        return list({each.rows: each for each in (*shared, *surveyed) if each.rows not in self._heard}.values())

    def vowels(self, recording: Recording, most: int = HEARD_VOWELS) -> Ints:
        """The rows of its first vowels."""
        return recording.rows.start + np.flatnonzero(self._is_vowel[recording.rows.start : recording.rows.stop])[:most]

    def hear(self, recordings: Sequence[Recording], heard: Sequence[Floats]) -> list[Recording]:
        """Take the `timbre` of each recording's `vowels`. Gives those whose voice is not the one that was assumed."""
        self._heard |= {each.rows: own for each, own in zip(recordings, heard, strict=True)}
        for name in set(map(self._name, recordings)) - self._groups.keys():
            self._groups[name] = self._find_groups(self._survey(name))
        changed = []
        for recording in recordings:
            assumed, pooled = self.of(recording), self._pooled_with(recording)
            if not pooled:
                continue
            voice = self._voice(pooled)
            if voice.key != assumed.key:
                self._voices[recording.rows] = voice
                changed.append(recording)
        return changed

    def _pooled_with(self, recording: Recording) -> list[Recording] | None:
        """The recordings that its voice is fitted to, if not those of its whole name."""
        name, own = self._name(recording), Timbre.of(self._heard[recording.rows])
        groups = self._groups[name]
        if not groups:
            return None
        widest_distance, _ = _widest(groups)
        is_shared = len(groups) > 1 if self._guessed else widest_distance > self._apart
        if own.vowels >= LONG_RECORDING:
            distance = min(own.distance(group.timbre) for group in groups)
            if distance > self._told:
                self._strays[name].append(_Group(own, [recording]))
            # Under a name that is shared, even like voices may be two people's.
            is_higher_or_lower = self._guessed and abs(own.pitch - groups[0].timbre.pitch) > LIKE_PITCH
            return [recording] if is_shared or is_higher_or_lower or distance > self._apart else None
        if not is_shared:
            return None
        if not own.vowels:  # nothing but creak or whisper was heard
            return [recording]
        nearest = min(groups, key=lambda group: abs(group.timbre.pitch - own.pitch))
        return nearest.recordings if abs(nearest.timbre.pitch - own.pitch) < OTHER_PITCH else [recording]

    def findings(self) -> Iterator[Notice]:
        """About the names that cover several voices."""
        for name, groups in self._groups.items():
            distance, pair = _widest([*groups, *self._strays[name]])
            if distance > self._told:
                examples = (f"{group.recordings[0].name} ({math.exp(group.timbre.pitch):.0f} Hz)" for group in pair)
                yield Notice(
                    self._corpus.speaker.names[name],
                    f"this {self._corpus.who} seems to have several voices, such as those of {' and '.join(examples)}. "
                    "Each voice is measured in its own range, but folds, `relative` and `zscore` take them for one "
                    "person. If they are several, say who speaks with --speakers, or in a table of recordings",
                )

    def _name(self, recording: Recording) -> int:
        return int(self._corpus.speaker.codes[recording.rows.start])

    def _survey(self, name: int) -> list[Recording]:
        return spread(self._by_name[name], SURVEYED)

    def _find_groups(self, survey: Sequence[Recording]) -> list[_Group]:
        """The recordings with a low f0 and those with a high one, if these lie far apart. Else all of them as one."""
        heard = [(Timbre.of(self._heard[each.rows]), each) for each in survey]
        heard = sorted((pair for pair in heard if pair[0].vowels), key=lambda pair: pair[0].pitch)
        recordings = [recording for _, recording in heard]
        cut = _best_cut(np.array([own.pitch for own, _ in heard]))
        if cut:
            low, high = self._group(recordings[:cut]), self._group(recordings[cut:])
            is_creak = high.timbre.pitch - low.timbre.pitch > CREAK_BELOW
            if not is_creak or high.timbre.third - low.timbre.third > OTHER_THIRD:
                return [low, high]
        return [self._group(recordings)] if recordings else []

    def _group(self, recordings: Sequence[Recording]) -> _Group:
        in_order = sorted(recordings, key=lambda each: each.rows.start)
        return _Group(Timbre.of(np.concatenate([self._heard[each.rows] for each in in_order])), in_order)

    def _voice(self, recordings: Sequence[Recording]) -> VoiceSample:
        """Its sample is the first vowels of these recordings."""
        sample, stamps, wanted = [], [], VOWELS
        for recording in islice(recordings, 4 * VOWELS):
            vowels = self.vowels(recording, wanted)
            if len(vowels):
                labels = self._labels[recording.rows.start : recording.rows.stop]
                sample.append((recording, labels, vowels - recording.rows.start))
                stamps += [self._stamp(recording).encode(), self._labels[vowels].tobytes()]
                wanted -= len(vowels)
                if not wanted:
                    break
        return VoiceSample(digest(*stamps), sample)


def _best_cut(pitches: Floats) -> int:
    """Where rising pitches part best into two groups, as in Otsu's method. 0 if the two would be alike."""
    count = len(pitches)
    least = max(round(LEAST_SHARE * count), 1)

    def separation(cut: int) -> float:
        return float(cut * (count - cut) * (pitches[cut:].mean() - pitches[:cut].mean()) ** 2)

    cut = max(range(least, count - least + 1), key=separation, default=0)
    if cut and np.median(pitches[cut:]) - np.median(pitches[:cut]) > OTHER_PITCH:
        return cut
    return 0


def _widest(groups: Sequence[_Group]) -> tuple[float, tuple[_Group, ...]]:
    """The two groups that are least alike, and their distance."""
    pairs = ((first.timbre.distance(second.timbre), (first, second)) for first, second in combinations(groups, 2))
    return max(pairs, key=lambda pair: pair[0], default=(0.0, ()))
