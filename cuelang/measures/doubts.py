"""Which values to doubt: the chance that a token's VOT or formants are far off, and the likeliest reason.

Each sign of trouble gives a chance of its own, and the doubt is the chance that any of them holds. Their scales are
set so that the doubt is about the true rate of errors where people have marked the truth. See benchmarks/doubts.py.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelang.acoustics.formants import DISAGREEMENT, FORMANTS
from cuelang.arrays import Floats, Mask
from cuelang.corpus.columns import Words
from cuelang.corpus.ipa import of_class
from cuelang.measures.batch import NEIGHBOURS, Manner, manners
from cuelang.measures.cache import Analysis
from cuelang.measures.landmarks import SONOROUS, landmarks
from cuelang.measures.of_pitch import f0_analysis
from cuelang.measures.quality import SPEECH_CUT_HZ
from cuelang.measures.query import Query
from cuelang.measures.tracks import formants
from cuelang.measures.vocabulary import measure

if TYPE_CHECKING:
    from cuelang.measures.tokens import Tokens

WORTH_A_REASON = 0.05  # a smaller doubt is given none
LABEL_ODDS = 2  # modest, as a /b/ may have no lead in one language and always have one in the next
LEAST_DOUBT = 0.003  # only a person makes a value sure
MARK_REACH_S = 0.15  # a mark further from the middle of a vowel says little of the formants there; a round number
# An ordinary vowel's broadest formant, the disagreement and the movement in its middle, and its odds of an error.
ORDINARY_WIDTH_HZ, ORDINARY_APART_HZ, ORDINARY_MOVE_HZ, ORDINARY_ODDS = 200, 50, 80, 0.009


class Doubt(NamedTuple):
    chance: Floats  # NaN where there is no value to doubt
    reason: Words


def _combined(signs: Mapping[str, Floats], known: Mask, checked: Mask) -> Doubt:
    chances = np.nan_to_num(np.array(list(signs.values()))).clip(0, 0.95)
    chance = np.where(checked, 0, 1 - (1 - LEAST_DOUBT) * np.prod(1 - chances, 0))
    chance = np.where(known, chance, np.nan)
    return Doubt(chance, Words(np.where(chance >= WORTH_A_REASON, chances.argmax(0), -1), tuple(signs)))


def vot_doubt(tokens: "Tokens") -> Doubt:
    marks, corpus, rows = tokens.landmarks, tokens.corpus, tokens.rows
    ignored = tokens.run.ignore_marks
    finds_burst = np.isnan(corpus.burst_mark[rows]) | ignored
    finds_voicing = np.isnan(corpus.voicing_mark[rows]) | ignored
    is_lead = marks.voicing < marks.burst
    before = manners(corpus.neighbour(rows, -1))
    off_label = np.abs(marks.release_end - marks.end) * (manners(corpus.neighbour(rows, 1)) == Manner.VOWEL)
    is_voiced, is_voiceless = (of_class(corpus.phone.take(rows), name) for name in ("voiced", "voiceless"))
    # The detector does not know the label, so a label that disagrees with its verdict adds to the odds against it.
    against = marks.lead_doubt * np.where(is_voiced == is_lead, 1 / LABEL_ODDS, LABEL_ODDS)
    of_voicing = {
        "unclear start of voicing": marks.voicing_doubt,
        "closure may or may not be voiced": against / (against + 1 - marks.lead_doubt),
        "voiceless stop with a lead": 0.7 * (is_lead & is_voiceless),
        "voiced stop with a long lag": np.interp(is_voiced * (marks.voicing - marks.burst), (0.05, 0.1), (0, 0.6)),
        # People often mark the lag of such a stop, and not the voicing that merely carries on into it.
        "voicing carries on from the phone before": 0.12 * (is_lead & np.isin(before, SONOROUS)),
        "voicing far from the label's end": np.interp(off_label * ~is_lead, (0.025, 0.05), (0, 0.3)),
        "no low end in the recording": 0.1 * (tokens.quality.bottom >= SPEECH_CUT_HZ),
    }
    signs = {"faint or double burst": marks.burst_doubt * finds_burst}
    signs |= {reason: chance * finds_voicing for reason, chance in of_voicing.items()}
    return _combined(signs, ~np.isnan(marks.voicing - marks.burst), ~finds_burst & ~finds_voicing)


def formant_doubt(tokens: "Tokens") -> Doubt:
    track, marks = tokens.formant_tracks, tokens.landmarks
    middle = (marks.vowel_start + marks.vowel_end)[:, None] / 2

    def around_middle(column: int) -> Floats:
        return track.read(column, middle + (marks.vowel_end - marks.vowel_start)[:, None] * (-0.08, 0, 0.08))

    hertz = np.array([around_middle(number) for number in range(3)])
    broadest = np.fmax.reduce([around_middle(FORMANTS + number)[:, 1] for number in range(3)])
    apart = around_middle(DISAGREEMENT).mean(-1)
    moves = np.fmax.reduce(np.ptp(hertz, -1))
    # These three multiply the odds of an error. Each is 1 in an ordinary vowel.
    factors = {
        "a formant is broad and faint": (broadest / ORDINARY_WIDTH_HZ) ** 1.5,
        "two analyses disagree": ((apart + 20) / ORDINARY_APART_HZ) ** 1.1,
        "a formant jumps": ((moves + 40) / ORDINARY_MOVE_HZ) ** 0.5,
    }
    sizes = np.nan_to_num(np.array(list(factors.values())), nan=1)
    odds = ORDINARY_ODDS * sizes.prod(0)
    signs = {reason: odds / (1 + odds) * (sizes.argmax(0) == number) for number, reason in enumerate(factors)}
    first, second, third = hertz[..., 1]
    vowels = _vowels(tokens)
    front = of_class(vowels, "front") & ~of_class(vowels, "low")
    signs["F2 is too low for a front vowel"] = 0.5 * (front & (second < 0.45 * third))
    signs["the voice is too high to show its formants"] = np.interp(tokens.value(Query("f0")), (330, 600), (0, 0.8))
    earliest = np.maximum(marks.vowel_start, middle[:, 0] - MARK_REACH_S)
    latest = np.minimum(marks.vowel_end, middle[:, 0] + MARK_REACH_S)
    is_settled = tokens.has_formant_mark(earliest, latest)
    return _combined(signs, ~np.isnan(np.fmax(first, np.fmax(second, third))), is_settled)


def _vowels(tokens: "Tokens") -> Words:
    """The phone under the middle of each token's vowel."""
    corpus, marks = tokens.corpus, tokens.landmarks
    rows, middle = tokens.rows.copy(), (marks.vowel_start + marks.vowel_end) / 2
    for _ in range(NEIGHBOURS):
        rows += (corpus.end[rows] < middle) & (rows < len(corpus) - 1)
    return corpus.phone.take(rows)


DOUBTS = {"VOT doubt": vot_doubt, "formant doubt": formant_doubt}  # by the names of their measures
_DECLARED: dict[str, Any] = {"reads_label": True, "suggested": False, "steady": ""}


@measure(
    "VOT doubt",
    "",
    tabled=("stop",),
    needs=[landmarks],
    method="The VOT doubt was the estimated probability that VOT was more than 20 ms in error, from signs such as a "
    "faint burst, an unclear onset of voicing or a VOT at odds with the stop's label.",
    **_DECLARED,
)
def doubt_of_vot(tokens: "Tokens", query: Query) -> Floats:
    """The estimated probability, from 0 to 1, that `VOT` is wrong by more than 20 ms.

    It is 0 once you have marked both the burst and the voicing.
    """
    return vot_doubt(tokens).chance


def _formant_needs(query: Query) -> list[Analysis]:
    return [formants, landmarks, f0_analysis(Query("f0"))]


@measure(
    "formant doubt",
    "",
    of_vowel=True,
    tabled=("middle",),
    needs=_formant_needs,
    method="The formant doubt was the estimated probability that F1, F2 or F3 was more than 200 Hz in error, from "
    "signs such as a broad formant, a jump in a track or disagreement between the two models.",
    **_DECLARED,
)
def doubt_of_formants(tokens: "Tokens", query: Query) -> Floats:
    """The estimated probability, from 0 to 1, that `F1`, `F2` or `F3` is wrong by more than 200 Hz.

    It is 0 once you have corrected or confirmed a formant within 150 ms of the vowel's middle.
    """
    return formant_doubt(tokens).chance
