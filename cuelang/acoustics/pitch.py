"""Fundamental frequency by Boersma's autocorrelation method, the range that suits a speaker, and creak below it.

Autocorrelation alone takes any strong resonance for a voice, such as the first formant that rings after a pulse of
creak, or in a whisper. So each period also has a *harmonicity*: the same correlation, but made from the spectrum's
magnitudes in place of its powers. It is high only if the spectrum has a whole series of harmonics.

The thresholds were chosen on English and field recordings where Praat and WORLD agree, clean and spoiled, on creak
that people had marked, and on synthetic whisper, creak and high voices. benchmarks/pitch.py checks them.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.paths import cheapest_path
from cuelang.acoustics.sound import RATE, TINY, Sound, hann, power_spectra, product, vertex
from cuelang.arrays import Floats, Ints, Mask

# Whether a stretch that is labelled as a vowel has a voice in it, without which it has no formants.

VOICING_POINTS = np.array([0.5, 0.25, 0.75])  # where in the vowel it is heard
LENGTH = RATE * 40 // 1000  # samples in a frame, which holds two of the longest periods
SIZE = 1024  # of its transform
LOW, HIGH = 120 * SIZE // RATE, 2000 * SIZE // RATE  # the bins between which harmonics are sought
PERIODS = np.arange(RATE // 500, RATE // 55, 2)  # in samples; a higher voice shows at twice its period
# A sound that is SONOROUS with these probabilities must be so PERIODIC to count as a voice. Rumble stays under 0.7,
# and noise under 0.22.
SONOROUS, PERIODIC = (0.05, 0.2, 0.9), (0.7, 0.36, 0.22)
PULSED = 4  # the kurtosis of a creak's waveform is above this, and that of noise is 3


def is_voiced(sound: Sound, times: Floats, sonorous: Floats) -> Mask:
    """Whether any of each token's `times` has a voice: a periodic one, or the pulses of creak.

    `sonorous` is the probability, at each time, of a vowel or a sonorant. The lower it is, the more
    periodic the sound must be, so that hum in a pause or a voiced fricative does not pass.
    """
    voiced = np.zeros(len(times), bool)
    for point in range(times.shape[1]):  # the first settles nearly all
        left = ~voiced
        if left.any():
            frames = sound.take(left).cut(times[left, point] - LENGTH / RATE / 2, LENGTH)
            voiced[left] = _has_voice(frames, sonorous[left, point])
    return voiced


def _has_voice(frames: Floats, sonorous: Floats) -> Mask:
    # With magnitudes for powers, one strong resonance in noise does not look like a period.
    magnitude = np.sqrt(power_spectra(frames, hann(LENGTH), SIZE, HIGH)[:, LOW:])
    periodicity = product(magnitude, _to_voicing_correlation()).max(-1) / (magnitude.sum(-1) + TINY)
    voiced: Mask = periodicity > np.interp(sonorous, SONOROUS, PERIODIC)
    creaky = ~voiced & (sonorous > 0.5)
    voiced[creaky] = pulsedness(frames[creaky]) > PULSED
    return voiced


def pulsedness(frames: Floats) -> Floats:
    """The kurtosis of each frame's slope, which is high where its energy comes in a few sharp pulses."""
    squares = np.square(np.diff(frames), dtype=float)
    return np.asarray(np.square(squares).mean(-1) / (np.square(squares.mean(-1)) + TINY**2))


@cache
def _to_voicing_correlation() -> Floats:
    """The matrix from a spectrum to its autocorrelation, partly made up for the window's own."""
    own = np.correlate(hann(LENGTH), hann(LENGTH), "full")[LENGTH - 1 :]
    waves = np.cos(2 * np.pi * np.arange(LOW, HIGH)[:, None] * PERIODS / SIZE)
    return np.asarray(waves * np.sqrt(own[0] / own[PERIODS]), np.float32)


# Fundamental frequency by Boersma's autocorrelation method, the range that suits a speaker, and creak below it.

# Praat's standard values.
USUAL_RANGE = (75.0, 600.0)
VOICING_THRESHOLD, OCTAVE_JUMP_COST, VOICING_CHANGE_COST = 0.45, 0.35, 0.14
OCTAVE_COST = 0.03  # three times Praat's, as harmonicity already speaks against a period that is too short
CANDIDATES = 4  # periods that are weighed for each frame
_IMPOSSIBLE = -9  # a strength far below any correlation, for a candidate that may not be chosen
HIGHEST_HZ = 2000  # periodicity is judged below this, where noise masks it least

# A speaker's usual range, in multiples of their median f0. Half of a usual f0 lies below it.
BELOW_MEDIAN, ABOVE_MEDIAN = 0.68, 2.5
# Ranges are rounded outward to these, as the speakers who share one are analysed together.
FLOORS, CEILINGS = np.array([50, 56, 63, 71, 80, 90, 100, 112, 125, 140, 160]), np.array([350, 450, 600, 750, 900])
SEARCH_RANGE = (60.0, 700.0)  # in which the median is sought
FEWEST_FRAMES = 5  # voiced ones, to fit a range
LOWEST_F0, HIGHEST_F0 = 40.0, 1000.0  # of creak, and of a child's or an excited voice

# Harmonicities. A clear vowel has about 0.65, and a whisper 0.2.
NOISE = 0.2  # that of a whisper
HARMONIC_WEIGHT = 0.4  # a candidate's strength gains this much of its harmonicity above NOISE
PLAIN = 0.5  # no resonance has so much: the least for an f0 above the speaker's usual range
SAME_HARMONICITY = 0.15  # the window's correction favours a longer period by up to this much
CLEAR = 0.55  # a frame that has this, as its neighbours do, is not looked at again
SURE = 0.3  # under a long window, this is enough by itself
FAINT = 0.05  # and this is enough beside a sure frame of like f0
STEADY = 0.19  # enough as the mean of a segment that keeps its f0
UNUSUAL = 0.12  # this much more is needed for an f0 that lies beyond USUAL_REACH

# Correlations.
NEARLY_PURE = 0.8  # that of a breathy voice, which may have just one harmonic
PLAIN_CORRELATION = 0.85  # a formant that rings has less
RINGING_HZ = 500  # an f0 above this may be such a formant

# Distances between f0s, in natural logarithms.
USUAL_REACH = 0.45  # from the speaker's median
LIKE_F0 = 0.25  # between frames that agree

# Creak is uneven, so its pulses need less correlation than a voice. Anything smoother needs more.
PULSES_THRESHOLD, SMOOTH_THRESHOLD = 0.36, 0.7
HUM_HZ = 62  # mains hum is smooth too, and lies at 50 or 60 Hz
SHARP_PULSES = 8  # a `pulsedness` that shows creak even where the pulses are too uneven to have a rate
INSET_S = 0.012  # a long window keeps this much further from a segment's edge


class PitchRange(NamedTuple):
    """In Hz: where a speaker's f0 usually lies, and how far beyond that it is followed on good evidence."""

    floor: float
    ceiling: float
    lowest: float = LOWEST_F0
    highest: float = HIGHEST_F0


class _Periods(NamedTuple):
    """For each frame, how well the sound recurs after each lag on the last axis."""

    correlation: Floats
    harmonicity: Floats
    lags: Floats  # in samples


class _Candidates(NamedTuple):
    f0: Floats
    correlation: Floats  # with a small bonus for a high f0
    harmonicity: Floats


def fit_range(f0: Floats) -> tuple[float, float]:
    """The floor and the ceiling for a speaker, from some of their f0s. Some may be unknown or an octave off."""
    known = f0[~np.isnan(f0)]
    if len(known) < FEWEST_FRAMES:
        return USUAL_RANGE
    median = float(np.median(known))
    floor = FLOORS[np.searchsorted(FLOORS[1:], BELOW_MEDIAN * median)]
    return float(floor), float(CEILINGS[np.searchsorted(CEILINGS[:-1], ABOVE_MEDIAN * median)])


def track_pitch(sound: Sound, times: Floats, floor: float, ceiling: float) -> Floats:
    """The likeliest f0 in Hz at each of (tokens, frames) times, NaN where the sound does not recur at all."""
    f0, _ = _likeliest(sound, times, PitchRange(floor, ceiling, lowest=floor, highest=ceiling))
    return f0


def clear_pitch(sound: Sound, times: Floats, floor: float, ceiling: float) -> Floats:
    """Each token's median f0, of the frames where its voice is plainly regular. Creak and whisper give NaN."""
    f0, harmonicity = _likeliest(sound, times, PitchRange(floor, ceiling, lowest=floor, highest=ceiling))
    clear = np.sort(np.where(harmonicity > PLAIN, f0, np.nan), -1)
    return _pick(clear, np.count_nonzero(clear > 0, -1) // 2)


def follow_voice(
    sound: Sound, times: Floats, limits: PitchRange, fine: bool, frame: int | None = None
) -> tuple[Floats, Mask]:
    """At (tokens, frames) times through a segment: f0 in Hz or NaN, and whether the voice is creaky.

    The frames of a `fine` track lie 5 ms apart, where Praat's costs are meant for 10. If only one `frame` is asked
    for, it gets the same values in half the time, and the others get none.
    """
    f0, harmonicity = _likeliest(sound, times, limits, cost_scale=2 if fine else 1)
    clear = _is_clear(f0, harmonicity, reach=3 if fine else 1)
    asked = np.full(f0.shape[1], True) if frame is None else np.arange(f0.shape[1]) == frame
    creaky = np.zeros(f0.shape, bool)
    if (asked & ~clear).any():
        f0, creaky = _look_again(sound, times, limits, f0, harmonicity, clear, asked)
    f0 = np.where(asked, f0, np.nan)
    return f0, creaky | (f0 < limits.floor)


def _likeliest(sound: Sound, times: Floats, limits: PitchRange, cost_scale: float = 1) -> tuple[Floats, Floats]:
    """The f0 and harmonicity along the best path from the floor up. `cost_scale` multiplies the costs of a change."""
    found = _candidates(_periods(sound, times, limits.floor, limits.highest), sound.rate)
    allowed = (found.f0 <= limits.ceiling) | (found.harmonicity > PLAIN)
    allowed &= (found.f0 >= limits.floor) & (found.f0 <= limits.highest)
    # A usual f0 is not overruled, as its second harmonic may lie on a formant and drown the others.
    allowed &= ~(_is_subharmonic(found, allowed) & (found.f0 > 2 * limits.floor))
    strength = np.where(allowed, found.correlation + HARMONIC_WEIGHT * (found.harmonicity - NOISE), _IMPOSSIBLE)

    # The states of a frame are its candidates and, last, being unvoiced.
    octaves = np.log2(found.f0)
    jump = np.full((*octaves[:, 1:].shape[:2], CANDIDATES + 1, CANDIDATES + 1), VOICING_CHANGE_COST)
    jump[..., :-1, :-1] = OCTAVE_JUMP_COST * np.abs(octaves[:, 1:, :, None] - octaves[:, :-1, None])
    jump[..., -1, -1] = 0

    def with_unvoiced(values: Floats, last: float) -> Floats:
        return np.concatenate([values, np.full((*times.shape, 1), last)], -1)

    path = cheapest_path(-with_unvoiced(strength, VOICING_THRESHOLD), cost_scale * jump)
    return _pick(with_unvoiced(found.f0, np.nan), path), _pick(with_unvoiced(found.harmonicity, 0), path)


def _is_subharmonic(found: _Candidates, allowed: Mask) -> Mask:
    """A voice also recurs after two or three periods. These are the candidates that a higher one explains so."""
    # These two indices compare every pair of a frame's candidates: the lower along one axis, the higher along the next.
    low, high = np.s_[..., :, None], np.s_[..., None, :]
    is_plain = allowed & (found.correlation > PLAIN_CORRELATION) & (found.harmonicity > PLAIN)
    explains = is_plain[high] & (found.f0[high] > 1.9 * found.f0[low])
    explains &= found.correlation[high] > found.correlation[low]
    explains &= found.harmonicity[high] > found.harmonicity[low] - SAME_HARMONICITY
    return np.asarray(explains.any(-1))


def _is_clear(f0: Floats, harmonicity: Floats, reach: int) -> Mask:
    """The frames that are clear, and agree with as clear ones up to `reach` frames away. One alone may be ringing."""
    good = (harmonicity > CLEAR) & (f0 < RINGING_HZ)
    clear = good.copy()
    for step in range(1, reach + 1):
        agree = good[:, step:] & good[:, :-step] & (np.abs(np.log(f0[:, step:] / f0[:, :-step])) < LIKE_F0)
        clear[:, step:] &= agree
        clear[:, :-step] &= agree
    return clear


def _look_again(
    sound: Sound, times: Floats, limits: PitchRange, f0: Floats, harmonicity: Floats, clear: Mask, asked: Mask
) -> tuple[Floats, Mask]:
    """Under a window that is long enough for creak, each unclear frame keeps its f0, gets a slower one, or has none.

    Also gives the frames whose pulses are too uneven to have an f0. Only the frames that are `asked` for are settled.
    """
    inset = np.minimum(INSET_S, (times[:, -1:] - times[:, :1]) / 2)
    times = np.clip(times, times[:, :1] + inset, times[:, -1:] - inset)
    sure, harmonicity = clear.copy(), harmonicity.copy()

    def weigh(frames: Mask) -> tuple[_Periods, Floats]:
        """Set these frames' harmonicity to the evidence for their f0, and note whether it is enough by itself."""
        periods = _periods(sound.take(np.nonzero(frames)[0]), times[frames], LOWEST_F0, limits.highest)
        correlation, evidence = _evidence(periods, f0[frames], sound.rate, limits)
        sure[frames] = (evidence > SURE) | ((correlation > NEARLY_PURE) & (evidence > FAINT))
        harmonicity[frames] = evidence
        return periods, correlation

    unclear = asked & ~clear
    periods, correlation = weigh(unclear)
    token, own, evidence = np.nonzero(unclear)[0], f0[unclear], harmonicity[unclear]

    # A frame is sure by its own evidence, or supported by the token's frames of like f0.
    alike = np.abs(np.log(own[:, None] / f0[token])) < LIKE_F0
    # The frames that were not asked for are weighed only where their support could make a difference.
    lacks_support = (evidence > FAINT) & ~(alike & sure[token]).any(-1)
    witnesses = np.zeros(f0.shape, bool)
    witnesses[token[lacks_support]] = True
    witnesses &= ~asked & ~clear & ~np.isnan(f0)
    if witnesses.any():
        weigh(witnesses)
    # Frames of another f0 count against a segment's mean, once they are more than two in five.
    mean = (alike * harmonicity[token]).sum(-1) / np.maximum(alike.sum(-1), 0.6 * f0.shape[1])
    is_supported = ((alike & sure[token]).any(-1) | (mean > STEADY)) & (evidence > FAINT)

    # Slow pulses take the place of its f0 if they recur better, or if it has no good f0 of its own.
    length = round(1.5 / LOWEST_F0 * sound.rate)
    pulsed = pulsedness(sound.take(token).cut(times[unclear] - length / 2 / sound.rate, length))
    slow, slow_correlation = _slow_pulses(periods, sound.rate, limits, pulsed)
    # Cycles that alternate recur best after two periods, or three, but they are still the voice's own cycles.
    periods_long = own / slow
    alternates = (np.abs(periods_long - 2) < 0.15) | ((periods_long < 3.5) & (evidence > PLAIN))
    is_slower = (slow_correlation > correlation) & ~alternates
    keeps = (sure[unclear] | is_supported) & ~is_slower
    settled, uneven = f0.copy(), np.zeros(f0.shape, bool)
    settled[unclear] = np.where(keeps, own, slow)
    uneven[unclear] = ~keeps & ~is_supported & ~np.isnan(own) & (pulsed > SHARP_PULSES)
    return settled, uneven


def _evidence(periods: _Periods, f0: Floats, rate: int, limits: PitchRange) -> tuple[Floats, Floats]:
    """The correlation at each frame's f0, and the evidence for it: its harmonicity, less where that f0 is suspect."""
    correlation, evidence = _at_period(periods, rate / f0)
    median = limits.floor / BELOW_MEDIAN
    is_unusual = np.abs(np.log(f0 * BELOW_MEDIAN / limits.floor)) > USUAL_REACH
    evidence = np.where(is_unusual, evidence - UNUSUAL, evidence)
    evidence[is_unusual & (f0 > median) & (correlation < SMOOTH_THRESHOLD)] = 0
    evidence[(f0 > RINGING_HZ) & (correlation < PLAIN_CORRELATION)] = 0
    return correlation, evidence


def _at_period(periods: _Periods, lag: Floats) -> tuple[Floats, Floats]:
    """The best correlation and harmonicity within 3% of each frame's lag, as f0 moves under a long window."""
    near = np.rint(np.nan_to_num(lag)[:, None] * (0.97, 1, 1.03) - periods.lags[0]).astype(int)
    near = near.clip(0, len(periods.lags) - 1)
    correlation = np.take_along_axis(periods.correlation, near, -1).max(-1)
    harmonicity = np.take_along_axis(periods.harmonicity, near, -1).max(-1)
    return np.where(np.isnan(lag), 0, correlation), np.where(np.isnan(lag), 0, harmonicity)


def _slow_pulses(periods: _Periods, rate: int, limits: PitchRange, pulsed: Floats) -> tuple[Floats, Floats]:
    """The rate and the correlation of a voice that is too slow for the floor. NaN where there is none."""
    first = np.searchsorted(periods.lags, rate / (2 * limits.floor))
    found = _candidates(_Periods(*(each[..., first:] for each in periods)), rate)
    # The long window may reach an ordinary voice nearby, which also recurs after two periods.
    best = (found.correlation + HARMONIC_WEIGHT * found.harmonicity + 0.1 * np.log2(found.f0)).argmax(-1)
    f0, correlation, harmonicity = (_pick(each, best) for each in found)
    is_smooth_voice = (correlation > SMOOTH_THRESHOLD) & (harmonicity > SURE) & (f0 > HUM_HZ)
    heard = np.where(pulsed > PULSED, correlation > PULSES_THRESHOLD, is_smooth_voice)
    heard &= (f0 >= limits.lowest) & (f0 < 1.1 * limits.floor)
    return np.where(heard, f0, np.nan), np.where(heard, correlation, np.nan)


def _periods(sound: Sound, times: Floats, floor: float, ceiling: float) -> _Periods:
    """How well the sound recurs at each time, under a window as long as three periods of the floor."""
    rate = sound.rate
    length = round(3 / floor * rate)
    size = 256 * (int(4 / 3 * length + 3) // 256 + 1)  # the longest lag must not wrap round
    frames = sound.cut(times - length / 2 / rate, length)
    power = power_spectra(frames, hann(length), size, HIGHEST_HZ * size // rate + 1)
    shortest, longest = int(rate / ceiling) - 1, int(rate / floor) + 2
    matrix = _to_correlation(power.shape[-1], length, size, shortest, longest)
    spectra = np.stack([power, np.sqrt(power)], -2)
    spectra /= spectra.sum(-1, keepdims=True) + TINY
    rows: Floats = spectra.reshape(-1, len(matrix))
    # All of a token's spectra go into one product, unless it has just two, which BLAS takes quicker one by one.
    if times.size > len(times):
        rows = rows.reshape(len(times), -1, len(matrix))
    both = product(rows, matrix).reshape(*times.shape, 2, -1)
    return _Periods(both[..., 0, :], both[..., 1, :], np.arange(shortest, longest + 1.0))


def _candidates(periods: _Periods, rate: int) -> _Candidates:
    """Each frame's best peaks of correlation, on a last axis. If a frame has too few, the rest are _IMPOSSIBLE."""
    shape, lags = (*periods.correlation.shape[:-1], CANDIDATES), len(periods.lags)
    correlations, harmonicities = (np.ravel(each) for each in (periods.correlation, periods.harmonicity))
    # With the frames end to end, all their peaks are found at once. A frame's first and last lags are none.
    is_peak = np.zeros(len(correlations), bool)
    rises = correlations[1:] > correlations[:-1]
    is_peak[1:-1] = rises[:-1] & ~rises[1:]
    is_peak[::lags] = is_peak[lags - 1 :: lags] = False
    peaks = np.flatnonzero(is_peak)
    frame, lag = np.divmod(peaks, lags)
    bonus = (OCTAVE_COST * np.log2(periods.lags[-1] / periods.lags)).astype(np.float32)

    # Each frame's peaks are laid in a row, from which the best are taken.
    counts = np.bincount(frame, minlength=len(correlations) // lags)
    column = np.arange(len(peaks)) - (np.cumsum(counts) - counts)[frame]
    scores = np.full((len(counts), max(counts.max(), CANDIDATES)), _IMPOSSIBLE, np.float32)
    scores[frame, column] = correlations[peaks] + bonus[lag] + HARMONIC_WEIGHT * harmonicities[peaks]
    places = np.ones(scores.shape, np.intp)
    places[frame, column] = lag
    rows, best = np.arange(len(counts))[:, None], np.argsort(-scores, kind="stable")[:, :CANDIDATES]
    exists, lag = best < counts[:, None], places[rows, best]

    shift, height = vertex(*(correlations[rows * lags + lag + n] for n in (-1, 0, 1)))
    _, harmonicity = vertex(*(harmonicities[rows * lags + lag + n] for n in (-1, 0, 1)))
    # A correlation above 1 comes of a change in loudness, and is no better for it.
    correlation = np.where(exists, np.minimum(height, 2 - height) + bonus[lag], _IMPOSSIBLE)
    f0 = rate / (periods.lags[lag] + shift)
    return _Candidates(f0.reshape(shape), correlation.reshape(shape), harmonicity.reshape(shape))


def _pick(values: Floats, index: Ints) -> Floats:
    return np.take_along_axis(values, index[..., None], -1)[..., 0]


@lru_cache(maxsize=64)
def _to_correlation(bins: int, length: int, size: int, shortest: int, longest: int) -> Floats:
    """The matrix from a power spectrum to its autocorrelation, divided by the window's own."""
    lags = np.arange(shortest, longest + 1)
    own = np.correlate(hann(length), hann(length), "full")[length - 1 :]
    matrix: Floats = np.cos(2 * np.pi * np.arange(bins)[:, None] * lags / size) * own[0] / own[lags]
    return matrix.astype(np.float32)
