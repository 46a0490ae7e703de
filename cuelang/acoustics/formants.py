"""F1 to F4 and their bandwidths through a vowel, and the ceiling that suits a speaker.

Two linear predictors of 25 ms are fitted: 12 poles up to the speaker's ceiling, and 10 up to nine
tenths of it. In each, a Viterbi search picks poles that are narrow, plausible and continuous, and
each pole is moved to its peak in the spectrum, by 40 Hz at most. The two are averaged, the narrower
counting more, and lightly smoothed. A broad F2 or F3 is drawn toward its usual place. Below 26 dB
SNR, neighbouring frames are first averaged and white noise is subtracted.

The ceiling is 1.95 times the 60th percentile of F3 in the speaker's first 24 vowels, from 4200 to
7600 Hz. It is fitted twice, starting from 5500 Hz.

The constants and costs were chosen against the edited tracks of 32 speakers. benchmarks/formants.py
tests them on 15 others.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelang.acoustics.paths import cheapest_path
from cuelang.acoustics.sound import RATE, TINY, Sound, hann, power_spectra, product
from cuelang.arrays import Floats, Ints

# The resonances of frames of speech, by linear prediction over the band below a ceiling.

Complexes = NDArray[np.complexfloating[Any, Any]]

# The module formants.py says what the constants of this analysis were chosen on.
WINDOW = RATE * 25 // 1000  # in samples
SIZE = 512  # of its transform
EMPHASIS_HZ = 200  # the spectrum is raised by 6 dB an octave above this
KEPT = 6  # resonances a frame: four formants, and two that may be none
UPHILL_HZ = 40  # the furthest that a peak is taken to lie from its pole
NOISY_DB = 26  # below this signal-to-noise ratio, the noise is taken out


def frame_spectra(sound: Sound, times: Floats) -> Floats:
    """The power spectrum at each of (tokens, frames) times, less any white noise that would draw poles to itself."""
    power = power_spectra(sound.cut(times - WINDOW / 2 / RATE, WINDOW), hann(WINDOW), SIZE)
    # Such noise can be no louder than the quietest 250 Hz below 7 kHz.
    band_count, bins_in_band = 7000 // 250, 250 * SIZE // RATE
    bands = power.mean(1)[:, : band_count * bins_in_band].reshape(len(power), band_count, bins_in_band).mean(-1)
    noise = bands.min(-1)
    noisy = noise > bands.mean(-1) * 10 ** (-NOISY_DB / 10)
    # Noise differs from frame to frame and a formant does not, so each frame is averaged with its neighbours.
    steady = power[noisy]
    steady[:, 1:-1] = (steady[:, :-2] + steady[:, 1:-1] + steady[:, 2:]) / 3
    # More than the mean noise is taken off, to remove its peaks too, but a twentieth of each bin's power stays.
    power[noisy] = np.maximum(steady - 3.5 * noise[noisy, None, None], steady / 20)
    return power


def resonances(power: Floats, top: Floats, order: int) -> tuple[Floats, Floats]:
    """The lowest resonances' frequencies and bandwidths, each (tokens, frames, KEPT), padded with NaN.

    The band below each token's `top` is modelled as if it were all that had been sampled, so nothing is resampled.
    """
    correlation = np.empty((*power.shape[:2], order + 1))
    for value in set(top.tolist()):
        matrix = _to_correlation(value, order)
        correlation[top == value] = product(power[top == value, :, : len(matrix)], matrix)
    polynomial = _predictor(correlation.reshape(-1, order + 1).T.copy()).astype(np.float32)
    roots = _roots(polynomial)
    # A resonance is a pair of roots, of which the upper is kept. A root on or near the real axis is none.
    angle = np.where(roots.imag > 0.02, np.angle(roots), np.nan)
    ranks = angle.argsort(0)[:KEPT]
    angle, roots = np.take_along_axis(angle, ranks, 0), np.take_along_axis(roots, ranks, 0)
    scale = np.repeat(top / np.pi, power.shape[1]).astype(np.float32)  # from radians to Hz
    width = np.where(np.isnan(angle), np.nan, -2 * np.log(np.abs(roots) + TINY))
    # A formant is a peak of the spectrum, and a broad pole on a slope has its peak uphill of it.
    reach = np.minimum(UPHILL_HZ, angle * scale / 2)
    uphill = np.clip(scale * _slope(polynomial, roots) * np.square(width) / 8, -reach, reach)
    shape = (*power.shape[:2], KEPT)
    return (angle * scale + uphill).T.reshape(shape), (width * scale).T.reshape(shape)


def _slope(polynomial: Floats, roots: Complexes) -> Floats:
    """How fast the model's log power rises with the angle, at each root's angle."""
    point = roots * (1 / (np.abs(roots) + TINY))
    value, derivative = np.ones_like(point), np.zeros_like(point)
    for term in polynomial[1:]:
        derivative = derivative * point + value
        value = value * point + term
    slope: Floats = 2 * (point * derivative / (value + np.float32(TINY))).imag
    return slope


@lru_cache(maxsize=128)
def _to_correlation(top: float, order: int) -> Floats:
    """The matrix from a power spectrum to the autocorrelation of its pre-emphasized lower part."""
    hertz = np.arange(SIZE // 2 + 1) * RATE / SIZE
    angle = np.pi * hertz / top
    share = np.clip((top - hertz) / hertz[1] + 0.5, 0, 1)
    emphasis = np.abs(1 - np.exp(-np.pi * EMPHASIS_HZ / top + 1j * angle)) ** 2
    matrix: Floats = ((share * emphasis)[:, None] * np.cos(angle[:, None] * np.arange(order + 1)))[share > 0]
    return matrix


def _predictor(correlation: Floats) -> Floats:
    """Levinson's recursion, for each column."""
    polynomial = np.zeros_like(correlation)
    polynomial[0], error = 1, correlation[0] * (1 + 1e-9) + TINY
    for m in range(1, len(correlation)):
        reflection = -sum(polynomial[i] * correlation[m - i] for i in range(m)) / error
        polynomial[1 : m + 1] += reflection * polynomial[m - 1 :: -1]
        error = error * (1 - reflection * reflection)
    return polynomial


def _roots(polynomial: Floats) -> Complexes:
    """Each column's roots by Durand and Kerner's iteration, several times faster than by eigenvalues."""
    order, count = len(polynomial) - 1, polynomial.shape[1]
    # The first guesses lie on a circle, turned so that none is real and no two mirror each other.
    circle = 0.9 * np.exp(2j * np.pi * (np.arange(order)[:, None] + 0.25) / order)
    roots = np.repeat(circle, count, 1).astype(np.complex64)
    active = np.flatnonzero(polynomial[-1])  # silence has no resonances
    roots[:, polynomial[-1] == 0] = 0
    guess, terms = roots.take(active, 1), polynomial.astype(np.complex64).take(active, 1)
    for _ in range(60):
        # The polynomial's value at each guess, by Horner's rule.
        value = guess + terms[1]
        for n in range(2, order + 1):
            value *= guess
            value += terms[n]
        # The product of each guess's differences from all the others.
        twice = np.concatenate([guess, guess])
        others = guess - twice[1 : 1 + order]
        for n in range(2, order):
            others *= guess - twice[n : n + order]
        # The step is value / others, without numpy's slow complex division. A long one would overshoot.
        scale = 1 / (np.abs(others) + np.float32(1e-15))
        size = np.abs(value) * scale
        value *= others.conj()
        value *= scale * scale / np.maximum(4 * size, np.ones_like(size))
        guess -= value
        moving = size.max(0) > 4e-3  # convergence is quadratic, so the error left is far smaller
        if not moving.all():
            roots[:, active[~moving]] = guess.compress(~moving, 1)
            active, guess, terms = active[moving], guess.compress(moving, 1), terms.compress(moving, 1)
        if not len(active):
            break
    roots[:, active] = guess
    return roots


# F1 to F4 and their bandwidths through a vowel, and the ceiling that suits a speaker.


class _Predictor(NamedTuple):
    band: float  # as a share of the ceiling
    poles: int


FORMANTS = 4  # a track's columns are their frequencies, and then their bandwidths
DISAGREEMENT = 2 * FORMANTS  # its last column is how far apart, in Hz, the two predictors put any of F1 to F3
USUAL_CEILING = 5500.0  # Praat's standard value
CEILING_OVER_F3 = 1.95  # see `fit_ceilings`
LOWEST_CEILING, HIGHEST_CEILING = 4200, 7600  # of those that are fitted
# The wide predictor has a pair of poles to spare, which can split a formant in two. The narrow one has less room, and
# can merge two. They seldom go wrong in the same frame.
WIDE = _Predictor(band=1.0, poles=12)
NARROW = _Predictor(band=0.9, poles=10)
CANDIDATES = 5  # resonances that may be F1, F2 or F3
TRIPLES = np.array(list(combinations(range(CANDIDATES), 3)))
NEUTRAL = (0.1, 0.3, 0.5, 0.7)  # a plain tube's formants, as shares of the ceiling
# How far vowels stray below and above them, in natural logarithms. F3 falls far in r-coloured vowels.
SPREAD = ((0.4, 0.4), (0.35, 0.35), (0.25, 0.12), (0.15, 0.1))
FRONT = 0.36  # of the ceiling: an F2 above this is a front vowel's, whose F3 keeps its distance
JUMP = 0.55  # for each frame of a track, what it costs a formant to move by one natural logarithm
LEAP = 0.15  # in natural logarithms: a resonance further than this from a value is another one

# For `_draw_broad_formants`. These were chosen on Hillenbrand's vowels, clean and spoiled, and on synthetic ones.
SECOND_GAP = 0.09  # of the ceiling: the least usual gap from F1 to F2
THIRD_GAP = 0.11  # the same from F2 to F3, in a front vowel
BROAD_SECOND_HZ, BROAD_THIRD_HZ = 300, 500  # a formant of this bandwidth is moved halfway to that gap
FLAT_THIRD_HZ = 900  # an F3 of this bandwidth is moved halfway to a plain tube's

LOST_HZ = 500  # the disagreement where one predictor finds no such formant
NO_FOURTH = 9  # a resonance that would cost more than this as F4 is not taken for it

# For the Methods of a paper, which go on to say where the ceiling came from.
METHOD = (
    f"Formants were estimated by linear prediction (Makhoul 1975) in Hann windows of {1000 * WINDOW / RATE:g} ms, "
    f"with pre-emphasis from {EMPHASIS_HZ} Hz. Two models were fitted to each frame, one with {WIDE.poles} poles "
    f"up to the formant ceiling and one with {NARROW.poles} poles up to {NARROW.band:.0%} of it, or with "
    "proportionally fewer where a recording's band was narrower. In each, a Viterbi search chose the poles that "
    "formed narrow and continuous tracks, and the two sets of tracks were averaged. A very broad F2 or F3 was drawn "
    "toward its usual distance from the formant below."
)


def track_formants(
    sound: Sound, times: Floats, ceiling: Floats, highest: Floats, wanted: Floats | None = None
) -> Floats:
    """F1 to F4, their bandwidths and the DISAGREEMENT, in Hz on a last axis, at each of (tokens, frames) times.

    `highest` is how far up each recording reaches. `wanted` is (tokens, frames, FORMANTS), and NaN
    but where a person says that a formant lies. The track then takes the resonance nearest to that.
    """
    power = frame_spectra(sound, times)
    found = np.array([_track(power, ceiling, highest, model, wanted) for model in (WIDE, NARROW)])
    # The model that sees a formant more sharply is the surer of it. The weight serves its frequency and its bandwidth.
    bandwidths = found[..., FORMANTS:]
    weight = np.tile(np.nan_to_num(1 / np.square(bandwidths + 50)), 2)
    total = weight.sum(0)
    tracks: Floats = (weight * np.nan_to_num(found)).sum(0) / np.where(total > 0, total, np.nan)
    # Each frame is drawn halfway to the line between its neighbours, which evens out where the pulses fell in it.
    share = ((times[:, 1:-1] - times[:, :-2]) / (times[:, 2:] - times[:, :-2])).round(6)[..., None]
    line = tracks[:, :-2] + share * (tracks[:, 2:] - tracks[:, :-2])
    tracks[:, 1:-1] += np.nan_to_num(line - tracks[:, 1:-1]) / 2
    _draw_broad_formants(tracks, ceiling[:, None])
    apart = np.nan_to_num(np.abs(found[0] - found[1])[..., :3], nan=LOST_HZ).max(-1, keepdims=True)
    return np.concatenate([tracks, apart], -1)


def _draw_broad_formants(tracks: Floats, ceiling: Floats) -> None:
    """A broad pole is pulled toward a strong neighbour, so it is moved back toward its usual place."""
    first, second, third = tracks[..., 0], tracks[..., 1], tracks[..., 2]  # views, through which `tracks` is changed

    def share(number: int, half_at: float) -> Floats:
        """How much of the way a formant is moved: none if it is sharp, and half at a bandwidth of `half_at`."""
        return np.asarray(1 / (1 + (half_at / np.nan_to_num(tracks[..., FORMANTS + number], nan=1)) ** 3))

    above_second = second + THIRD_GAP * ceiling
    is_front = second > 0.33 * ceiling
    third += np.where(is_front, np.maximum(above_second - third, 0), 0) * share(2, BROAD_THIRD_HZ)
    third += (np.fmax(0.49 * ceiling, above_second) - third) * share(2, FLAT_THIRD_HZ)
    second += np.fmax(first + SECOND_GAP * ceiling - second, 0) * share(1, BROAD_SECOND_HZ)


def fit_ceilings(sound: Sound, middles: Floats, speaker: Ints, speakers: int, highest: Floats) -> Floats:
    """A ceiling for each speaker from the middles of some of their vowels.

    A tube has five formants below twice its F3, and of all formants F3 depends least on the vowel. Rounding and
    r-colouring lower it more than anything raises it, so its 60th percentile is taken.
    """
    power = frame_spectra(sound, middles[:, None])
    ceiling = np.full(speakers, USUAL_CEILING)
    for _ in range(2):
        third = _track(power, ceiling[speaker], highest, WIDE)[:, 0, 2]
        for number in range(speakers):
            own = third[(speaker == number) & ~np.isnan(third)]
            # The usual ceiling counts as one more vowel, for speakers who have few.
            by_vowel = sorted([*(CEILING_OVER_F3 * own), USUAL_CEILING])
            ceiling[number] = by_vowel[len(by_vowel) * 3 // 5]
        ceiling = np.clip(np.round(ceiling, -2), LOWEST_CEILING, HIGHEST_CEILING)
    return ceiling


def third_formants(sound: Sound, middles: Floats, highest: Floats) -> Floats:
    """F3 in the middle of each vowel, before anything is known of its speaker."""
    power = frame_spectra(sound, middles[:, None])
    return _track(power, np.full(len(middles), USUAL_CEILING), highest, WIDE)[:, 0, 2]


def _track(power: Floats, ceiling: Floats, highest: Floats, model: _Predictor, wanted: Floats | None = None) -> Floats:
    """F1 to F4 and their bandwidths by one predictor, as (tokens, frames, columns)."""
    top = np.minimum(model.band * ceiling, highest)
    # A recording that ends lower, as telephone speech does, holds fewer formants and gets fewer poles.
    orders = np.maximum(np.rint(model.poles * top / (model.band * ceiling)), 6).astype(int)
    tracks = np.empty((*power.shape[:2], 2 * FORMANTS), np.float32)
    for order in set(orders.tolist()):
        some = slice(None) if (orders == order).all() else orders == order  # a slice copies no spectra
        frequency, bandwidth = resonances(power[some], top[some], order)
        scale = ceiling[some, None, None].astype(np.float32)
        asked = None if wanted is None else wanted[some] / scale
        picks = _choose(frequency / scale, bandwidth, asked)
        chosen = [np.take_along_axis(each, picks, -1) for each in (frequency, bandwidth)]
        tracks[some] = np.where(np.tile(picks < 0, 2), np.nan, np.concatenate(chosen, -1))
    # The edge of a recording's band looks like a resonance, and one that lies so near cannot be told from it.
    fourth, its_bandwidth = tracks[..., 3], tracks[..., FORMANTS + 3]
    near_edge = fourth > 0.9 * highest[:, None]
    fourth[near_edge] = its_bandwidth[near_edge] = np.nan
    return tracks


def _choose(frequency: Floats, bandwidth: Floats, wanted: Floats | None) -> Ints:
    """Four of each frame's resonances: narrow, plausible and continuous, with no narrow one passed over.

    Frequencies are shares of the ceiling. F4 is chosen last, since many vowels show none; it is then -1.
    """
    # A missing resonance is made so high and so broad that it is never chosen over one that exists.
    # numpy is slow along a short axis, so the tokens are laid next to each other in memory.
    place = np.asfortranarray(np.where(np.isnan(frequency), 3, np.log(frequency)))
    bandwidth = np.asfortranarray(np.where(np.isnan(bandwidth), 1e4, bandwidth))
    costs, steps = _costs(place, bandwidth, wanted)

    # F1 to F3 are chosen together. A triple pays for its own three, and for each lower resonance that it passes over.
    passed_over = 3 * np.log1p(np.square(300 / (bandwidth + 30)))
    cost = np.cumsum(passed_over, -1)[..., TRIPLES[:, 2]]
    for number, picks in enumerate(TRIPLES.T):
        cost += (costs[number] - passed_over)[..., picks]
    f2, f3 = place[..., TRIPLES[:, 1]], place[..., TRIPLES[:, 2]]
    is_front = f2 > np.log(FRONT)
    cost += is_front * np.maximum(6 - 30 * (f3 - f2), 0)  # for an F3 within 0.2 of F2, in natural logarithms
    first, second, third = (steps[number][..., picks[:, None], picks] for number, picks in enumerate(TRIPLES.T))
    lowest = TRIPLES[cheapest_path(cost, first + second + third)]

    is_above_third = np.arange(place.shape[-1]) > lowest[..., 2:]
    cost = np.where(is_above_third, costs[3], 1e7)
    fourth = cheapest_path(cost, steps[3])[..., None]
    has_fourth = np.take_along_axis(cost, fourth, -1) < NO_FOURTH
    return np.concatenate([lowest, np.where(has_fourth, fourth, -1)], -1)


def _costs(place: Floats, bandwidth: Floats, wanted: Floats | None) -> tuple[list[Floats], list[Floats]]:
    """For each formant: what it costs to take each resonance, and to step from each to each in the next frame.

    `place` is the logarithm of each resonance's share of the ceiling.
    """
    frames = place.shape[1]
    broad = 1.5 * np.log1p(np.square(bandwidth / 400))
    costs: list[Floats] = []
    for neutral, (below, above) in zip(NEUTRAL, SPREAD, strict=True):
        off = place - np.float32(np.log(neutral))
        costs.append(0.5 * np.square(np.maximum(off / above, -off / below)) + broad)
    moves = np.abs(np.subtract(place[:, 1:, :, None], place[:, :-1, None], order="F"))
    step = JUMP * frames * moves
    # F4 may be missing from some frames, so its costs are capped.
    costs[3] = np.minimum(costs[3], 2 * NO_FOURTH)
    steps = [step, step, step, np.minimum(step, NO_FOURTH)]
    if wanted is None:
        return costs, steps
    for number in range(FORMANTS):
        # A marked formant takes the nearest resonance, and stays with it as far as that goes on.
        miss = np.minimum(np.abs(place - np.log(wanted[..., number, None])), LEAP)
        costs[number] = np.where(np.isnan(miss), costs[number], 1e6 * (miss - miss.min(-1, keepdims=True)))
        is_marked = np.reshape(~np.isnan(miss).all((1, 2)), (-1, 1, 1, 1))
        steps[number] = steps[number] + is_marked * 100 * frames * np.clip(moves - LEAP, 0, LEAP)
    return costs, steps


# A vowel's formant tracks, made to pass through the values that a person gives.

Mark = tuple[float, int, float]  # a time, a formant from 0, and Hz; NaN says that the vowel shows none
SAME_HZ = 1  # a value this near the tracker's own is only a confirmation


def confirms(marks: Sequence[Mark], times: Floats, values: Floats) -> bool:
    """Whether one vowel's (frames, columns) track already agrees with all its marks."""
    return all(abs(np.interp(time, times, values[:, formant]) - hertz) <= SAME_HZ for time, formant, hertz in marks)


def corrected(marks: Sequence[Mark], times: Floats, track: Callable[[Floats], Floats]) -> Floats:
    """One vowel's (frames, columns) track. `track` follows formants through the values wanted at each frame.

    A slip is mostly the wrong resonance, held for many frames, so the vowel is tracked again through the
    marks. What difference is left is added at the mark, and fades towards the next mark or the vowel's edge.
    """
    wanted = np.full((len(times), FORMANTS), np.nan)
    for time, formant, hertz in marks:
        wanted[_around(time, times), formant] = hertz
    values: Floats = track(wanted[None])[0]
    for formant in {formant for _, formant, _ in marks}:
        own = [(time, hertz) for time, number, hertz in marks if number == formant]
        if any(np.isnan(hertz) for _, hertz in own):
            values[:, [formant, FORMANTS + formant]] = np.nan
            continue
        found = values[:, formant]  # a view, through which `values` is changed
        np.copyto(found, wanted[:, formant], where=np.isnan(found))
        # By frame, the Hz to add: nothing at the vowel's edges, and at each mark what the track still lacks.
        to_add = {0: 0.0, len(times) - 1: 0.0}
        for time, hertz in own:
            frames = _around(time, times)
            to_add |= dict.fromkeys(frames, hertz - float(np.interp(time, times[frames], found[frames])))
        frames = sorted(to_add)
        found += np.interp(times, times[frames], [to_add[frame] for frame in frames])
    return values


def _around(time: float, times: Floats) -> list[int]:
    """The frame at a time, or the two on either side of it."""
    place = round(float(np.interp(time, times, np.arange(len(times)))), 2)
    return sorted({int(np.floor(place)), int(np.ceil(place))})
