"""Which vowels a person's formant marks lie in, and the marks that lie just outside theirs."""

from collections.abc import Iterator

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.model import VOWEL_REACH, Corpus, FormantMark, Recording
from cuelang.errors import Notice
from cuelang.measures.batch import Manner, manners
from cuelang.measures.landmarks import Landmarks
from cuelang.wording import some

ROUNDING_S = 1e-4  # a mark this near to a vowel counts as inside it, since a TextGrid's times are rounded


def _between(corpus: Corpus, rows: Ints, start: Floats, end: Floats) -> Iterator[tuple[int, Recording, FormantMark]]:
    """For each mark that lies between a token's two times: the token's position, its recording, and the mark."""
    owners = corpus.recording_of(rows)
    for owner in np.unique(owners).tolist():
        recording = corpus.recordings[owner]
        if not recording.formant_marks:
            continue
        times = np.array([mark.time for mark in recording.formant_marks])
        own = np.flatnonzero((owners == owner) & (start <= end))
        firsts, lasts = times.searchsorted(start[own]), times.searchsorted(end[own], "right")
        for token, first, last in zip(own.tolist(), firsts.tolist(), lasts.tolist(), strict=True):
            for mark in recording.formant_marks[first:last]:
                yield token, recording, mark


def has_mark(corpus: Corpus, rows: Ints, start: Floats, end: Floats) -> Mask:
    """Whether a person gave a formant between each token's two times."""
    marked = np.zeros(len(rows), bool)
    marked[[token for token, _, _ in _between(corpus, rows, start, end)]] = True
    return marked


def early_marks(corpus: Corpus, rows: Ints, found: Landmarks) -> Iterator[Notice]:
    """About the marks that lie in a vowel's label, but before its voicing, and so change nothing.

    A mark comes to lie there if the voicing is moved afterwards, or if it was made with an earlier detector.
    """
    # Only a vowel after a stop begins at its voicing, and not at its label. The token may be either of the two.
    is_vowel = manners(corpus.phone.take(rows)) == Manner.VOWEL
    opens_into_vowel = found.release_end == found.vowel_start
    label_start = np.select([is_vowel, opens_into_vowel], [found.start, found.end], np.nan)
    # A vowel that begins at its own label has no part before its voicing.
    voicing = np.where(found.vowel_start != found.start, found.vowel_start, np.nan)
    early: dict[str, dict[str, None]] = {}
    for _, recording, mark in _between(corpus, rows, label_start - VOWEL_REACH, voicing - ROUNDING_S):
        early.setdefault(str(recording.audio), {})[f"F{mark.formant + 1} at {mark.time:.3f} s"] = None
    for path, places in early.items():
        yield Notice(
            path,
            f"a formant that you marked lies before its vowel's voicing begins, and is not used: {some(places, 5)}. "
            "Move the formant's point into the vowel, or correct the point for the voicing",
        )
