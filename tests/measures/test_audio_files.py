"""The right channel of any file that libsndfile reads, without decoding more of it than is needed."""

import os
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal

from cuelang.corpus import audio
from cuelang.corpus.load import read_corpus
from cuelang.errors import CorpusError
from cuelang.measures.cache import audio_stamp
from cuelang.measures.query import Query
from cuelang.measures.run import Run
from cuelang.measures.tokens import Tokens
from cuelang.runtime.selection import select_rows

TEXT = "pa ti ku bo de ga"


def glottograph(speech):
    """A sawtooth wherever the voice sounds."""
    low = signal.sosfilt(signal.butter(4, 400, fs=16000, output="sos"), speech)
    strength = np.sqrt(np.convolve(low**2, np.ones(320) / 320, "same"))
    return signal.sawtooth(2 * np.pi * 120 * np.arange(len(speech)) / 16000) * (strength > strength.max() / 10)


OTHERS = {
    "glottograph": glottograph,
    "throat microphone": lambda speech: signal.sosfilt(signal.butter(4, 400, fs=16000, output="sos"), speech),
    "hiss": lambda speech: np.random.default_rng(0).normal(size=len(speech)),
    "hum": lambda speech: np.sin(2 * np.pi * 50 * np.arange(len(speech)) / 16000),
}


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize("microphone", [0, 1])
@pytest.mark.parametrize("gain", [1, 30])
def test_the_microphone_is_chosen_over_a_louder_channel(say, other, microphone, gain):
    def stereo(speech):
        second = OTHERS[other](speech)
        return np.roll(np.c_[speech, second * gain * speech.std() / second.std()], microphone, axis=1)

    corpus = read_corpus(say(TEXT, alter=stereo).path)
    assert corpus.recordings[0].channel == microphone
    assert [notice.message.endswith("channel 2 is used") for notice in corpus.notices] == [True] * microphone


@pytest.mark.parametrize("subtype", ["GSM610", "IMA_ADPCM", "MS_ADPCM", "G721_32"])
def test_compressed_wav_is_measured(say, subtype):
    said = say("ta ka", vot=0.06, rate=8000)
    expected = said.tokens().value(Query("F1"))
    samples = soundfile.read(said.path)[0]
    soundfile.write(said.path, 0.5 * samples / np.abs(samples).max(), 8000, subtype)
    assert said.tokens().value(Query("F1")) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(("name", "subtype"), [("a.mp3", "MPEG_LAYER_III"), ("a.ogg", "VORBIS"), ("a.ogg", "OPUS")])
def test_a_window_of_long_lossy_audio_is_decoded_alone(say, tmp_path, monkeypatch, capfd, name, subtype):
    monkeypatch.setattr(audio, "_SHORT_S", 5)
    speech = soundfile.read(say(TEXT).path)[0]
    soundfile.write(tmp_path / name, np.resize(speech, 20 * 16000), 16000, subtype)
    whole, decoded, read = soundfile.read(tmp_path / name)[0], [], soundfile.SoundFile.read
    monkeypatch.setattr(soundfile.SoundFile, "read", lambda *a, **k: decoded.append(read(*a, **k)) or decoded[-1])
    for start in (0, 3, 5, 8, 19):
        with audio.open_sound(tmp_path / name) as sound:
            window = sound.read_samples(start, start + 1)
        assert np.abs(window - whole[start * 16000 :][:16000]).max() < 0.01 * np.abs(whole).max()
    assert [len(each) // 16000 for each in decoded] == [1, 2, 2, 2, 10]
    assert capfd.readouterr().err == ""


def test_the_cache_knows_a_file_by_its_content_and_not_by_its_inode(say):
    path = say(TEXT).path
    recording, stat, data = read_corpus(path).recordings[0], path.stat(), path.read_bytes()
    stamps = [audio_stamp(recording)]
    for content in (data, data[:50_000] + bytes(20_000) + data[70_000:]):
        (copy := path.with_name("copy")).write_bytes(content)
        os.utime(copy, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        copy.replace(path)
        stamps.append(audio_stamp(recording))
    assert stamps[0] == stamps[1] != stamps[2]


@pytest.mark.parametrize("tagged", [True, False])
def test_an_mp3_starts_where_the_recording_that_was_labelled_did(say, tagged):
    path = say(TEXT).path
    speech, rate = soundfile.read(path)
    mp3 = path.with_suffix(".mp3")
    soundfile.write(mp3, speech, rate, bitrate_mode="CONSTANT", compression_level=0.2)
    path.unlink()
    if not tagged:  # the tag fills the first frame
        data = mp3.read_bytes()
        mp3.write_bytes(data[data.index(data[:3], 4) :])
    (recording,) = read_corpus(mp3).recordings
    heard = audio.read_samples(recording, 0, len(speech) / rate)
    assert (recording.delay, np.corrcoef(heard, speech)[0, 1] > 0.95) == (0 if tagged else 1105, True)


def flac_recording(say, channels=1, subtype="PCM_16"):
    said = say(TEXT)
    samples, rate = soundfile.read(said.path)
    path = said.path.with_suffix(".flac")
    said.path.unlink()
    soundfile.write(path, np.column_stack([samples / (1 + n) for n in range(channels)]), rate, subtype)
    return read_corpus(path).recordings[0]


@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize("channels", [1, 2])
def test_both_decoders_give_the_same_samples_of_a_flac_file(say, subtype, channels):
    recording = replace(flac_recording(say, channels, subtype), channel=channels - 1)
    expected = soundfile.read(recording.audio, dtype="float32", always_2d=True)[0][:, -1]
    np.testing.assert_array_equal(audio._whole_flac(recording), expected)
    for start, end in ((0, recording.duration), (0.1, recording.duration - 0.05), (0.2, 0.3)):
        part = expected[round(start * recording.rate) : round(end * recording.rate)]
        np.testing.assert_array_equal(audio.read_samples(recording, start, end), part)


def test_a_damaged_frame_of_a_flac_file_is_refused_and_shifts_nothing(say):
    recording = flac_recording(say)
    data = bytearray(recording.audio.read_bytes())
    data[len(data) // 2] ^= 0x10
    recording.audio.write_bytes(data)
    with pytest.raises(CorpusError, match="damaged"):
        audio.read_samples(recording, 0, recording.duration)


def test_in_damaged_audio_no_burst_is_said_to_be_missing(say):
    recording = flac_recording(say)
    data = bytearray(recording.audio.read_bytes())
    data[len(data) // 2] ^= 0x10
    recording.audio.write_bytes(data)
    corpus = read_corpus(recording.audio)
    tokens = Tokens(corpus, select_rows(corpus, "stop"), {}, Run(jobs=1, cache=False))
    assert set(tokens.burst_source.tolist()) == set(tokens.voicing_source.tolist()) == {None}
    assert tokens.notices[0].message.endswith("its tokens' measures are unknown")
