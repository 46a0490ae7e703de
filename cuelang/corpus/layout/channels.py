"""Which channel of an audio file each speaker is on."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cuelang.arrays import Floats, Mask
from cuelang.corpus.account import Account
from cuelang.corpus.audio import AudioFile, open_sound
from cuelang.corpus.layout.tracks import Track
from cuelang.corpus.phonesets.sets import not_a_phone
from cuelang.errors import CorpusError

_STRETCHES, _LONGEST = 60, 0.2  # how many of a speaker's phones are listened to, and for how many seconds each
_LOUDER = 10  # in power: a lone speaker is on the first channel unless another is this much stronger
_SILENT = 1e-3  # in power, against the strongest channel
_FRAME_S = 0.025  # the usual frame of speech analysis
_BANDS = (80, 400, 1000, 1800, 2800, 3900, 7000)  # their edges in Hz
# Enough for speech, whatever the other channels have: the range of its level, the spread of its
# spectrum's shape, and its share above 1 kHz. The last may be less, but not _MUFFLED_DB less than another's.
_SWING_DB, _VARIETY_DB, _HIGH_SHARE_DB, _MUFFLED_DB = 12, 2.5, -15, 10


def find_channels(tracks: Sequence[Track], listed: Sequence[float], account: Account) -> list[int]:
    """As `listed` in the user's tables (from 1; NaN if not), else as the labels say, else on a channel of speech."""
    sharing = defaultdict(list)
    for track, number in zip(tracks, listed, strict=True):
        if number in range(1, track.header.channels + 1):
            track.channel = int(number) - 1
        elif track.header.channels > 1:
            if not np.isnan(number):
                account.warn(track.audio.path, f"has no channel {number:g}; channels count from 1")
            if track.channel is None:
                sharing[track.audio.path].append(track)
    for path, together in sharing.items():
        try:
            _listen(path, together, account)
        except CorpusError as error:
            account.warn(path, error.cause)
    return [min(track.channel or 0, track.header.channels - 1) for track in tracks]


def _listen(path: Path, tracks: list[Track], account: Account) -> None:
    speech = [_speech(track) for track in tracks]
    with open_sound(path) as sound:
        overall = np.max([_power(sound, own) for own in speech], axis=0)
        # With what lies before each phone, so that a lone vowel has some change in it too.
        heard = [each for own in speech for each in _excerpts(sound, (own - [_LONGEST / 2, 0]).clip(0))]
        is_speech = _like_speech(heard, sound.rate)
        if len(tracks) == 1:
            first, loudest = int(is_speech.argmax()), int((overall * is_speech).argmax())
            tracks[0].channel = loudest if overall[loudest] > _LOUDER * overall[first] else first
            if tracks[0].channel:
                faint = first == 0 or overall[0] < _SILENT * overall.max()
                fault = "is silent or faint" if faint else "does not sound like speech"
                account.warn(path, f"channel 1 {fault}; channel {tracks[0].channel + 1} is used")
            return
        alone = [_alone(own, speech[:i] + speech[i + 1 :]) for i, own in enumerate(speech)]
        power = np.array([_power(sound, own) for own in alone])
    live = np.flatnonzero(is_speech & (overall >= overall[is_speech].max() * _SILENT))
    # Each speaker's and each microphone's own loudness is taken out first.
    level = np.log(power[:, live])
    level -= level.mean(axis=1, keepdims=True)
    level -= level.mean(axis=0)
    for track, channel in zip(tracks, live[level.round(6).argmax(axis=1)].tolist(), strict=True):
        track.channel = channel
    said = ", ".join(f"{track.speaker} on channel {(track.channel or 0) + 1}" for track in tracks)
    account.warn(path, f"each speaker is measured on the channel where they are loudest: {said}")


def _excerpts(sound: AudioFile, stretches: Floats) -> list[Floats]:
    chosen = stretches[:: len(stretches) // _STRETCHES + 1].tolist() or [(0, 0)]
    return [np.nan_to_num(sound.read_channels(start, min(end, start + _LONGEST))) for start, end in chosen]


def _power(sound: AudioFile, stretches: Floats) -> Floats:
    samples = np.concatenate(_excerpts(sound, stretches))
    power: Floats = np.square(samples, dtype=float).sum(axis=0) / max(len(samples), 1) + 1e-12
    return power


def _like_speech(excerpts: list[Floats], rate: int) -> Mask:
    """Which channels sound like speech, however loud they are. At least one does.

    Hum and hiss keep one level. An electroglottograph or an airflow mask keeps one shape of
    spectrum, and has little above 1 kHz. Each test is passed by the best channel left.
    """
    size = round(_FRAME_S * rate)
    frames = np.concatenate([each[: len(each) // size * size] for each in excerpts])
    frames = frames.reshape(-1, size, frames.shape[1]).transpose(2, 0, 1)
    edges = [round(hertz * _FRAME_S) for hertz in _BANDS if hertz < rate / 2]
    if frames.shape[1] < 2 or len(edges) < 5:
        return np.ones(len(frames), bool)
    power = np.abs(np.fft.rfft((frames - frames.mean(-1, keepdims=True)) * np.hanning(size))) ** 2
    bands = np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) + 1e-20
    total = bands.sum(-1, keepdims=True)
    quiet, loud = np.quantile(bands, [0.1, 0.9], axis=1)

    swing = 10 * np.log10(loud / quiet).max(-1)
    like = swing >= min(swing.max() / 2, _SWING_DB)
    # Far under a frame's own level lies only the channel's noise, which must not count as a shape.
    shapes = np.diff(10 * np.log10(bands[..., 1:] / total + 1e-4), axis=-1)
    sounding = total >= 0.01 * np.quantile(total, 0.9, axis=1, keepdims=True)
    variety = shapes.std(axis=1, where=sounding).mean(-1)
    like &= variety >= min(variety[like].max() / 3, _VARIETY_DB)
    over_noise = loud * (loud > quiet * 10 ** (_SWING_DB / 10))
    high = 10 * np.log10(over_noise[:, 2:].sum(-1) / loud.sum(-1) + 1e-6)
    like &= high >= min(high[like].max() - _MUFFLED_DB, _HIGH_SHARE_DB)
    return np.asarray(like)


def _speech(track: Track) -> Floats:
    spans = np.array([track.phones.starts, track.phones.ends]).T.clip(0, track.header.duration)
    speech: Floats = spans[[not not_a_phone(label) for label in track.phones.labels]]
    return speech


def _alone(own: Floats, others: list[Floats]) -> Floats:
    """The stretches of one speaker's speech during which no other speaks."""
    edges = np.unique(np.concatenate([own, *others]))
    middles = (edges[:-1] + edges[1:]) / 2

    def during(spans: Floats) -> Mask:
        return np.searchsorted(spans[:, 0], middles) > np.searchsorted(np.sort(spans[:, 1]), middles)

    alone = during(own)
    for spans in others:
        alone &= ~during(spans)
    return np.column_stack([edges[:-1], edges[1:]])[alone] if alone.any() else own
