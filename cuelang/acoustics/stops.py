"""The moments of a stop: its closure, its burst and the onset of voicing.

Each moment is the millisecond with the best score, and a score is a weighted sum of a few clues. Most clues are in
dB. Labels do little but bound each search, since an aligner's boundaries are often 20 ms off. The weights are round
numbers that did well on four corpora that people had marked, clean and spoiled; benchmarks/stops.py checks them.
"""

from collections.abc import Mapping
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.envelopes import WAVE_RATE, Envelopes, max_over, mean_over, step, sum_before
from cuelang.acoustics.sound import RATE, TINY, Sound, decibels, hann, rectified
from cuelang.arrays import Floats, Mask

# For the Methods of a paper.
METHOD = (
    "In automatic detection, a stop's burst was the first abrupt and lasting rise in level out of the closure, and the "
    "onset of voicing was the first moment from which the signal was periodic and the first formant strong. A small "
    "neural network decided whether a closure was voiced up to its burst; if so, voicing was counted from the start of "
    "the voice bar, or from the start of the closure where it carried on from the phone before. The detector was told "
    "the manner of the neighbouring phones, but not the stop's place or voicing."
)

Clues = Mapping[str, Floats]

SILENCE_DB = 45  # how far below the loudest frame a closure counts as silent, however clean the recording
NOISE_DB = 6  # how far a closure's noise rises above its quietest 10 ms
PERIODS = np.arange(4, 29, 0.125)  # of a voice from 70 to 500 Hz, in samples of the low waveform
VOWEL_SAMPLES = 100  # 50 ms, in which the vowel's period is found

# A score is about the logarithm of the odds that its moment is the right one.
BURST_WEIGHTS = {
    "lasting rise": 0.4,
    "abrupt rise": 0.28,
    "sound before": -0.08,
    "sound passed": -0.38,
    "vowel": -0.04,
    "late": -0.36,
}
VOICING_WEIGHTS = {
    "voice bar": 0.23,
    "periodic": 4.2,
    "formant step": 0.14,
    "formant rise": 0.21,
    "noise fall": 0.24,
    "vowel passed": -0.029,
    "off label": -0.08,
    "in burst": -2.5,
}
CLOSURE_WEIGHTS = {"noise fall": 0.68, "depth": 0.2, "silence passed": -0.3, "early": -0.24}
PREASPIRATION_WEIGHTS = {"voice fall": 0.6, "silence passed": -0.035}

ALIKE = 1.5  # scores this near count much the same; from 1 to 3 does as well
SHORTEST_LAG_S = 0.007  # a burst has a thump of its own, which cannot be told from a first pulse
# The least rise in any band that is a burst; noise alone reaches the first. A stop must open into a vowel or a
# sonorant, and before anything else it often does not.
FAINTEST_DB, FAINTEST_UNFORCED_DB = 4, 9
CLEAR_DB = 16  # a smaller rise into a vowel means that noise nearly drowns its upper bands
CLICK_DB = 3  # a pulse has about as much above 3 kHz as the next ones do
LEAST_FALL_DB = 3  # a closure that is no quieter than this cannot be heard
# A stop is a flap if its voice bar stays above FLAP_BAR_DB, as in nine of TIMIT's flaps in ten, and if its rise and
# its length together stay under FLAP_DB, with each ms counting as 1 dB. The median flap there rises 12 dB and lasts
# 27 ms; the median stop, 40 dB and 80 ms.
FLAP_BAR_DB, FLAP_DB, FLAP_DB_PER_S = -26, 60, 1000
LEAD_BAR_DB, CLOSED_DB = -22, -18  # against the vowel: a lead's least voice bar, and the most of its upper bands
OPEN_DB = -10  # a first formant this near to the vowel's comes of an open mouth
IMPLOSIVE_DB = -12  # the most that the upper bands may have in a lead that is long and steady
STEADY = 0.8  # the correlation of 40 ms of such a lead
REPEATS = 0.5, 0.8  # the correlation that shows a glottal pulse: if the voice is at once full, and if it swells
VOICED = 0.55  # the correlation that a voice reaches somewhere, and aspiration does not
SHORTEST_PREASPIRATION_S = 0.008  # anything shorter lies within the blur of the two moments
OUTLASTS_DB = 6  # how much less the high bands have fallen than the voice bar, in preaspiration


class Moment(NamedTuple):
    time: Floats
    scores: Floats  # of every frame, and minus infinity where it was not sought


class Voice(NamedTuple):
    """The voice after a stop, against which each frame is heard."""

    bar: Floats  # for each frame, the level of the voice bar in the 8 ms from it, in dB against the vowel's highest
    formant: Floats  # the same of the first formant
    periodic: Floats  # and the correlation of those 8 ms with the 8 ms one period later

    def take(self, tokens: Mask) -> "Voice":
        return Voice(*(each[tokens] for each in self))


def _best(heard: Envelopes, clues: Clues, weights: Mapping[str, float], allowed: Mask) -> Moment:
    scores = np.where(allowed, sum(weight * clues[name] for name, weight in weights.items()), -np.inf)
    return Moment(heard.time(scores.argmax(-1)), scores)


def chance_elsewhere(heard: Envelopes, moment: Moment, reach_ms: float) -> Floats:
    """The chance, by its scores, that a moment lies further off than this."""
    odds = np.exp(moment.scores - moment.scores.max(-1, keepdims=True))
    far = np.abs(heard.frames - heard.frame(moment.time)) > reach_ms
    return np.asarray((odds * far).sum(-1) / odds.sum(-1))


def hear_voice(heard: Envelopes, vowel_end: Floats) -> Voice:
    label_end = heard.window.before
    vowel = (heard.frames >= label_end - 10) & (heard.frames <= np.fmax(heard.frame(vowel_end), label_end + 20))

    def against_vowel(power: Floats) -> Floats:
        ahead = mean_over(power, 0, 8)
        return decibels(ahead) - decibels((ahead * vowel).max(-1, keepdims=True))

    bar = against_vowel(heard.voice_bar)
    # The period is taken where the voice bar first nears its full strength, as f0 soon moves away from it.
    strong = (vowel & (mean_over(bar, 0, 20) > -6)).argmax(-1)
    first = np.minimum(2 * np.maximum(strong, label_end), heard.wave.shape[1] - VOWEL_SAMPLES)
    period = find_period(np.take_along_axis(heard.wave, first[:, None] + np.arange(VOWEL_SAMPLES), -1))[0]
    return Voice(bar, against_vowel(heard.first_formant), _recurrence(heard.wave, period))


def find_period(samples: Floats) -> tuple[Floats, Floats]:
    """For rows of the low waveform: the period in samples, and the correlation at that lag under a Hann window."""
    window, waves, own = _period_tables(samples.shape[1])
    spectrum = np.fft.rfft(samples * window, 256)
    power = np.square(spectrum.real) + np.square(spectrum.imag)
    correlation = (power[:, None] @ waves)[:, 0] / (power.sum(-1, keepdims=True) + TINY)
    chosen = correlation.argmax(-1)
    return PERIODS[chosen], correlation.max(-1) / own[chosen]


@cache
def _period_tables(length: int) -> tuple[Floats, Floats, Floats]:
    """The window, the matrix from a spectrum to the correlation at each of PERIODS, and the window's own there."""
    window = hann(length)
    waves = np.cos(2 * np.pi * np.arange(129)[:, None] * PERIODS / 256).astype(np.float32)
    own = np.interp(PERIODS, np.arange(length), np.correlate(window, window, "full")[length - 1 :])
    return window, waves, own / (window @ window)


def periodicity_before(heard: Envelopes, time: Floats, wanted: Mask | None = None) -> Floats:
    """The correlation of the 40 ms before each time, one period apart. It is costly, so 0 where it is not `wanted`."""
    some = slice(None) if wanted is None else wanted
    found = np.zeros(len(time))
    found[some] = find_period(heard.wave_before(time, 40 * WAVE_RATE // 1000)[some])[1]
    return found


def _recurrence(wave: Floats, period: Floats) -> Floats:
    """The best correlation at a few lags near each token's period, since f0 moves quickly after a stop."""
    count, longest = wave.shape[1], int(PERIODS[-1] * 1.1) + 2
    padded, rows = np.pad(wave, ((0, 0), (0, longest))), np.arange(len(wave))
    shifted = np.lib.stride_tricks.sliding_window_view(padded, count, -1)

    def over_8_ms(products: Floats) -> Floats:
        return mean_over(products[:, ::2] + products[:, 1::2], 0, 8)

    energy, found = over_8_ms(wave * wave), []
    for share in (0.9, 0.97, 1.04):
        lag = share * period
        whole, part = lag.astype(int), (lag % 1).astype(np.float32)[:, None]
        later = shifted[rows, whole] * (1 - part) + shifted[rows, whole + 1] * part
        found.append(over_8_ms(wave * later) / (np.sqrt(energy) * np.sqrt(over_8_ms(later * later)) + np.float32(TINY)))
    return np.asarray(np.max(found, 0))


def find_burst(heard: Envelopes, voice: Voice, earliest: Floats, latest: Floats) -> tuple[Moment, Floats]:
    """The last quiet moment before the first abrupt and lasting rise out of the closure, and that rise in dB."""
    allowed = heard.between(earliest, latest)
    level, before = heard.level, mean_over(heard.level, -10, -1)
    quiet = np.where(allowed, before, np.inf)
    silence = np.maximum(quiet.min(-1, keepdims=True) + NOISE_DB, level.max(-1, keepdims=True) - SILENCE_DB)
    since_quietest = heard.frames >= quiet.argmin(-1, keepdims=True)
    # Against the highest level of a whole pitch period, so that a glottal pulse is no rise.
    # One band at a time fits in the processor's cache.
    rises = [rectified(max_over(band, 0, 4) - max_over(band, -11, -1)) for band in heard.bands]
    clues: Clues = {
        "lasting rise": mean_over(level, 0, 15) - mean_over(level, -20, -1),
        "abrupt rise": reduce(np.add, rises) / len(rises),
        # Of two bursts, the first counts.
        "sound before": rectified(max_over(level, -15, -1) - silence),
        # The vowel's onset may rise more than a faint burst does, but by then sound has passed since the closure.
        "sound passed": np.minimum(np.sqrt(sum_before(rectified(level - silence) * since_quietest)), 15),
        # Noise can hide what has passed, but not the vowel's first formant.
        "vowel": rectified(voice.formant + 15),
        "late": rectified(heard.frames - heard.window.before),
    }
    # A recording that was cut out of running speech begins with a click.
    first = _best(heard, clues, BURST_WEIGHTS, heard.between(np.fmax(earliest, 0.005), latest))
    return Moment(first.time - 0.001, first.scores), heard.near(reduce(np.maximum, rises), first.time, -2, 3).max(-1)


def lead_after(heard: Envelopes, voice: Voice, moment: Floats, end: Floats) -> Floats:
    """A time within the voice bar that follows a rise, which is then no burst. NaN where no voice bar follows."""
    bar, formant, periodic = (heard.near(each, moment, 8, 25) for each in (voice.bar, voice.formant, voice.periodic))
    loudest, before, strength = heard.level.max(-1), heard.at(voice.bar, moment - 0.02), bar.mean(-1)
    is_voice_bar = (strength > LEAD_BAR_DB) & (periodic.mean(-1) > VOICED)
    is_shut = (formant.mean(-1) < strength - 6) & (formant.max(-1) < OPEN_DB)
    is_shut &= heard.mean_at(heard.level, moment, 0, 20) - loudest < CLOSED_DB
    begins_here = (end - moment > 0.035) & is_voice_bar & is_shut & (strength - before > 12)

    # Labels are seldom so late that a steady voice in the middle of a long stop could be its vowel. So less is asked
    # of such a lead, which may have another pitch than the vowel, and strong harmonics if it is an implosive's.
    middle = (moment + end) / 2
    in_middle = heard.mean_at(voice.bar, middle, -20, 20)
    is_long = (end - moment > 0.11) & (in_middle > LEAD_BAR_DB) & (in_middle - before > 12)
    is_long &= heard.mean_at(heard.level, middle, -10, 10) - loudest < IMPLOSIVE_DB
    is_long &= periodicity_before(heard, middle + 0.02, is_long) > STEADY
    return np.select([begins_here, is_long], [moment + 0.025, middle], np.nan)


def is_pulse(heard: Envelopes, sound: Sound, voice: Voice, moment: Floats, rise: Floats) -> Mask:
    """Whether a rise is no burst, but the vowel's first pulse: full voicing sets in with it, and it repeats.

    Noise hides whether it repeats, and hides a faint burst before it too. So there it is never taken for a burst.
    """
    before, after = heard.at(voice.bar, moment - 0.014), heard.at(voice.bar, moment + 0.003)
    sets_in: Mask = (after - before > 14) & (after > -7) & (heard.at(voice.formant, moment + 0.003) > -20)
    sets_in &= heard.mean_at(heard.hiss, moment, 0, 6) - heard.mean_at(heard.hiss, moment, 12, 32) < CLICK_DB
    is_at_once = heard.at(voice.bar, moment + 0.001)[sets_in] > -7
    repeats = repetition(sound.take(sets_in), moment[sets_in] + 0.001) > np.where(is_at_once, *REPEATS)
    sets_in[sets_in] = repeats | (rise[sets_in] < CLEAR_DB)
    return sets_in


def is_flap(heard: Envelopes, voice: Voice, start: Floats, end: Floats, rise: Floats) -> Mask:
    """Whether the voice goes on through a stop, and then swells too softly for a burst after so short a label."""
    weakest = np.where(heard.between(start, end), voice.bar, 0).min(-1)
    return np.asarray((weakest > FLAP_BAR_DB) & (rise + FLAP_DB_PER_S * (end - start) < FLAP_DB))


def repetition(sound: Sound, start: Floats) -> Floats:
    """The highest correlation of the 8 ms from `start` with any 8 ms a pitch period later (70 to 400 Hz)."""
    length, shortest, longest = 8 * RATE // 1000, RATE // 400, RATE // 70
    samples = np.diff(sound.cut(start, length + longest + 1)).astype(float)
    later = np.lib.stride_tricks.sliding_window_view(samples[:, shortest:], length, -1)
    match = np.einsum("tln,tn->tl", later, samples[:, :length])
    energy = np.square(samples[:, :length]).sum(-1, keepdims=True) * np.einsum("tln,tln->tl", later, later)
    return np.asarray((match / np.sqrt(energy + TINY**2)).max(-1))


def find_voicing(heard: Envelopes, voice: Voice, burst: Floats, earliest: Floats, latest: Floats) -> Moment:
    """The first moment from which the voice is periodic and strong, as the first formant sets in."""
    allowed, formant = heard.between(earliest, latest), heard.first_formant
    off_label = np.abs(heard.frames - heard.window.before)
    # Where the label ends long after the burst, a strong sound straight after the burst is still its thump.
    burst_frame = np.nan_to_num(heard.frame(burst), nan=heard.window.before)
    is_long = burst_frame < heard.window.before - 25
    clues = {
        "voice bar": voice.bar,
        "periodic": voice.periodic,
        "formant step": step(formant, 5, decibels),
        "formant rise": step(formant, 15, decibels),
        "noise fall": -step(heard.hiss, 12),
        "vowel passed": sum_before(rectified(voice.formant + 15) * np.square(rectified(voice.periodic)) * allowed),
        "off label": np.minimum(off_label, 45),
        "in burst": rectified(burst_frame + 14 - heard.frames) * is_long,
    }
    scores = _best(heard, clues, VOICING_WEIGHTS, allowed).scores
    # A breathy voice sets in over several pulses that score much alike. People mark about the middle of them.
    passed = np.exp((scores - scores.max(-1, keepdims=True)) / ALIKE).cumsum(-1)
    return Moment(heard.time((passed > passed[:, -1:] / 2).argmax(-1)), scores)


def has_voice(heard: Envelopes, voice: Voice, onset: Floats) -> tuple[Mask, Floats]:
    """Whether a voice really follows an onset, and the chance that it is only a whisper."""
    at_once = mean_over(heard.near(voice.periodic, onset, 0, 40), 0, 15)[:, :25].max(-1)
    # A low or creaky voice may not have the period that was found for the vowel.
    later = periodicity_before(heard, onset + 0.06, at_once < STEADY)
    return (at_once > VOICED) | (later > STEADY), np.interp(np.maximum(at_once, later), (VOICED, STEADY), (0.3, 0))


def find_closure(heard: Envelopes, start: Floats, release: Floats) -> tuple[Floats, Floats]:
    """Where the high frequencies fall to the closure's silence, after any preaspiration; and that fall in dB."""
    allowed = heard.between(np.maximum(start - 0.025, 0.004), release - 0.01)
    level = mean_over(heard.level, 0, 10)
    silence = np.where(heard.between(start, release - 0.012), level, np.inf).min(-1, keepdims=True)
    loudest = np.where(heard.between(start - 0.04, release - 0.01), level, -np.inf).max(-1, keepdims=True)
    clues = {
        "noise fall": -step(heard.noise, 12),
        "depth": np.minimum(loudest - level, 25),
        "silence passed": np.sqrt(sum_before(np.clip(silence + 8 - heard.level, 0, 8) * allowed)),
        "early": rectified(heard.frame(start) - heard.frames),
    }
    closure = _best(heard, clues, CLOSURE_WEIGHTS, allowed).time
    return closure, heard.near(heard.level, closure, -12, 0).max(-1) - heard.at(level, closure)


def find_preaspiration(heard: Envelopes, start: Floats, closure: Floats) -> Floats:
    """Where the voice before a stop ends, if noise goes on from there to the closure. Else the closure's start."""
    bar, noise = heard.bar_level, mean_over(heard.noise, -4, 4)
    vowel = heard.between(start - 0.08, start)
    bar, noise = (level - np.where(vowel, level, -np.inf).max(-1, keepdims=True) for level in (bar, noise))
    allowed = heard.between(np.minimum(start - 0.04, closure), closure + 0.005)
    clues = {
        "voice fall": -step(bar, 20),
        "silence passed": sum_before(np.clip(-bar - 10, 0, 10) * allowed),
    }
    end_of_voice = _best(heard, clues, PREASPIRATION_WEIGHTS, allowed).time
    # A room's echo fades in all bands alike, but in preaspiration the high ones outlast the voice.
    between = heard.between(end_of_voice, closure)
    is_noise = ((noise - bar) * between).sum(-1) / between.sum(-1) > OUTLASTS_DB
    return np.where(is_noise & (closure - end_of_voice >= SHORTEST_PREASPIRATION_S), end_of_voice, closure)
