"""What a recording can give: the band that it really holds, whatever its sampling rate says, and where it clips."""

from functools import cache

import numpy as np

from cuelang.acoustics.sound import RATE, decibels, every_frame, hann
from cuelang.arrays import Floats, Ints

STEP = 100  # Hz between bins
FRAMES = 96  # the most that are listened to, which keeps the check quick
LOWEST = 2500  # in Hz; under this, a steep fall is the speech's own
# At a filter's edge the spectrum falls by FALL_DB within SLOPE_HZ, and never comes back. It must fall by
# UNUSUAL_FALL_DB where no usual sampling rate explains it, since a lone vowel may fall steeply too.
SLOPE_HZ, FALL_DB, UNUSUAL_FALL_DB = 700, 17, 25
EDGE_DB = 12  # the band ends where the spectrum has fallen this far
# What lies above a filter's edge either stays within STEADY_DB, as noise does, or lies FILTERED_DB under the speech.
STEADY_DB, FILTERED_DB = 6, 45
WORD_S = 0.8  # a shorter recording may hold little but one vowel
USUAL = (4000, 5000, 5512.5, 6000, 8000, 11025, 12000, 16000, 22050, 24000)  # halves of sampling rates
ROLL_OFF = 0.89  # a resampler's filter sets in above this share of them

# A low cut is sought in frames of 50 ms, which have a bin every 20 Hz.
LOW_FRAME, LOW_STEP, LOW_FRAMES, LOW_BINS = RATE // 20, 20, 48, 30
BASS, LOW_MIDDLE = slice(2, 5), slice(10, 20)  # the bins from 40 to 80 Hz, and from 200 to 380 Hz
# In seven corpora, the bass of the quietest frames lay under 17 dB below the low middle in 99% of recordings.
# After a fourth-order filter at 300 Hz it lay over 22 dB below in 95%.
CUT_DB = 20
TELEPHONE_CUT_DB = 26  # the same in all frames; a woman's voice without any filter seldom has so much
PAUSE_DB = 30  # under the loudest frame; a louder one may hold a voice bar
TELEPHONE_HZ = 4000  # a recording that ends here has probably lost its low end too
PASSED = slice(15, None)  # the bins from 320 to 580 Hz, which any such filter lets through
EDGE_OF_CUT_DB = 6  # the band begins where the spectrum comes this near to their level
HIGHEST_CUT = 350  # in Hz; above this, a rise is the first formant's

# Clipping piles samples up at one height. They are counted in steps of this share of the highest sample.
CLIP_STEP = 0.02
# By a pile's width in steps, how many times more samples it has than lie a little lower. A steady tone has 3.
PILES = {2: 5, 5: 4}
# At least this share of a pile's samples come three in a row. A synthetic voice piles up too, but reaches the same
# height only once in each cycle.
IN_RUNS = 0.1
FEWEST_FLAT = 8  # samples at the very top that equal the one before, which show clipping too brief for a pile


def find_bandwidth(samples: Floats, rate: int) -> float:
    """In Hz: the edge of the filter that the sound has been through, or else half the sampling rate."""
    size = 2 * round(rate / STEP / 2)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    frames = _with_sound(frames[:: len(frames) // FRAMES + 1])
    if not len(frames):
        return rate / 2
    # The window is squared so that the band does not leak past its edge. The mean is of decibels so
    # that pauses count too: a filter cuts their noise off, whereas a vowel's last formant does not.
    parts = np.fft.rfft(frames * hann(size) ** 2, norm="forward").view(frames.dtype)
    parts *= parts
    power = parts[:, ::2] + parts[:, 1::2]
    level = decibels(power).mean(0)
    above = np.maximum.accumulate(_median(level)[::-1])[::-1]  # the highest level from each bin up
    span, first = SLOPE_HZ // STEP, LOWEST // STEP
    falls = above[first:-span] - above[first + span :]
    if not len(falls) or falls.max() < FALL_DB:
        return rate / 2
    top = first + int(falls.argmax())
    beyond, within = power[:, top + span :], power[:, top - span : top]
    if _rises_at_times(beyond, within) or (len(samples) < WORD_S * rate and _follows_the_speech(beyond, within)):
        return rate / 2
    edge = (top + int((above[top:] > above[top] - EDGE_DB).sum())) * rate / size
    usual = [half for half in (*USUAL, rate / 2) if ROLL_OFF * half <= edge <= 1.02 * half]
    if usual:
        return min(*usual, rate / 2)
    return round(edge, -2) if falls.max() > UNUSUAL_FALL_DB else rate / 2


def _with_sound(frames: Floats) -> Floats:
    """Without the frames of digital silence, in which all samples are equal."""
    if (frames[:, 0] != frames[:, 1:8].T).any(0).all():  # the first samples mostly settle it
        return frames
    sounding: Floats = frames[(frames != frames[:, :1]).any(1)]
    return sounding


def _rises_at_times(above: Floats, below: Floats) -> bool:
    """Whether some frames, such as a fricative's, do hold sound above an edge."""
    if len(above) <= 2:
        return False
    high, low = np.sort(decibels(above.mean(1))), np.sort(decibels(below.mean(1)))
    # The second loudest frame is taken, so that one click does not count.
    loud, usual = high[-2], high[len(high) // 2]
    return bool(loud > max(usual + FALL_DB, low[-2] - UNUSUAL_FALL_DB))


def _follows_the_speech(above: Floats, below: Floats) -> bool:
    """Whether an edge is only the last formant of a lone vowel, whose weaker sound goes on above it."""
    just_above = above[:, : 4 * below.shape[1]]
    high, low = decibels(just_above).mean(1), decibels(below).mean(1)
    order, quarter = low.argsort(), max(len(low) // 4, 1)
    quiet, loud = order[:quarter], order[-quarter:]
    return bool(high[loud].mean() > max(high[quiet].mean() + STEADY_DB, low[loud].mean() - FILTERED_DB))


def _median(level: Floats) -> Floats:
    """The median of the seven bins around each, which takes out a lone whistle."""
    smooth: Floats = np.sort(level.take(np.arange(len(level))[:, None] + np.arange(-3, 4), mode="clip"))[:, 3]
    return smooth


def find_low_cut(samples: Floats, bandwidth: float) -> float:
    """In Hz, where a filter has taken the low end out of samples at 16 kHz. 0 if none has.

    A high voice has no low end either, so the pauses are asked: only a filter takes the bass out of their noise.
    A telephone line adds noise of its own after the filter, so there all frames count.
    """
    if len(samples) < 4 * LOW_FRAME:
        return 0
    hop = max(len(samples) // LOW_FRAMES, LOW_FRAME // 4)
    frames = _with_sound(every_frame(samples, LOW_FRAME)[::hop])
    if len(frames) < 4:
        return 0
    power = np.square(np.abs((np.ascontiguousarray(frames, np.float32) @ _low_transform()).view(np.complex64)))
    loudness = power[:, LOW_MIDDLE.start :].sum(1)
    quietest = loudness.argsort()[: max(len(power) // 4, 2)]
    pauses = power[quietest[decibels(loudness[quietest]) < decibels(loudness.max()) - PAUSE_DB]]
    if len(pauses) >= 2 and _fall_to_bass(pauses) > CUT_DB:
        return _lower_edge(pauses)
    if bandwidth <= TELEPHONE_HZ and _fall_to_bass(power) > TELEPHONE_CUT_DB:
        return _lower_edge(power)
    return 0


@cache
def _low_transform() -> Floats:
    """The matrix from a frame to the real and imaginary parts of its lowest bins. For so few, it beats an FFT."""
    window = hann(LOW_FRAME) ** 2
    waves = np.exp(-2j * np.pi * np.outer(np.arange(LOW_FRAME), np.arange(LOW_BINS)) / LOW_FRAME)
    waves -= np.average(waves, 0, window)  # which takes out each frame's mean
    return np.asarray(waves * window[:, None], np.complex64).view(np.float32)


def _fall_to_bass(power: Floats) -> float:
    return float(np.mean(decibels(power[:, LOW_MIDDLE].mean(1)) - decibels(power[:, BASS].mean(1))))


def _lower_edge(power: Floats) -> float:
    level = np.convolve(decibels(power).mean(0), np.ones(3) / 3, "valid")
    edge = (1 + int(np.argmax(level > np.median(level[PASSED]) - EDGE_OF_CUT_DB))) * LOW_STEP
    # A filter still weakens what lies just above that point, so the band is taken to begin a little higher.
    return min(50 * round(1.25 * edge / 50), HIGHEST_CUT)


def find_clipped(samples: Floats) -> Ints:
    """The positions of the samples that an overloaded input has cut off, in order."""
    if not len(samples):
        return np.zeros(0, np.intp)
    highest, lowest = float(samples.max()), float(samples.min())
    above, below = np.flatnonzero(samples > highest / 2), np.flatnonzero(samples < lowest / 2)
    sides = [_clipped_at(samples, loud, peak) for loud, peak in ((above, highest), (below, lowest))]
    return np.sort(np.concatenate(sides))


def _clipped_at(samples: Floats, loud: Ints, peak: float) -> Ints:
    """Those of the `loud` samples on one side, which reach more than half way to its `peak`, that are clipped.

    Resampling makes a flat top ripple, so the height at which it was cut may lie well under the peak.
    """
    if len(loud) < FEWEST_FLAT or samples[loud[0]] * peak <= 0:
        return loud[:0]
    # Steps are counted down from the top.
    steps = ((1 - samples[loud] / peak) / CLIP_STEP).astype(int)
    # How many samples lie above each step.
    higher = [0, *np.bincount(steps, minlength=round(0.5 / CLIP_STEP) + 1).cumsum().tolist()]
    for width, times in PILES.items():
        for step in range(len(higher) - width - 7):
            end = step + width
            pile = higher[end] - higher[step]
            # What so many steps would hold without clipping is judged from five steps a little lower.
            usual = width * ((higher[end + 7] - higher[end + 2]) / 5 + 2)
            if pile >= times * usual and higher[step] < 2 * pile:
                positions = loud[(steps >= step - 2) & (steps <= end)]
                three_in_a_row = positions[2:] - positions[:-2] == 2
                if np.mean(three_in_a_row) > IN_RUNS:
                    clipped: Ints = loud[steps < end]
                    return clipped
    top: Ints = loud[steps == 0]
    flat = np.count_nonzero(samples[top] == samples[top - 1])
    return top if flat >= FEWEST_FLAT else top[:0]
