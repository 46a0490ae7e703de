"""Every case in cases/, and those about audio and folders, with its right result."""

import shutil

import numpy as np
import pytest

from cuelang.corpus.audio import read_samples
from cuelang.corpus.load import read_corpus
from tests.corpus.making import CASES, SAMPLES, STOPS, audio, grid, messages, recording, speakers, stop_rows, stops

SAME = """tg-clean tg-short tg-binary tg-binary-ipa tg-chronological tg-utf16be tg-utf8 tg-latin1 tg-utf16le-crlf
tg-utf8-bom tg-crlf tg-tabs-tight tg-no-blank-line tg-old-short-header tg-quotes tg-newline tg-negative-start
tg-exponent tg-quotes-short tg-note-like-syntax-short tg-exponent-short tg-negative-xmin-only tg-minus-zero
tg-point-tier tg-empty-tier tg-tier-order tg-maus-tiers tg-gaps tg-zero-length tg-float-overlap tg-decimal-comma
label-arpabet label-position-suffix label-nfc phn-timit phn-is-xlabel lab-htk lab-htk-alternatives lab-htk-triphones
lab-hts-context lab-seconds lab-festival lab-beside-textgrid ctm-plain ctm-nist ctm-integer-ids ctm-segments
par-maus-16000 emu-annot eaf-clean eaf-time-origin""".split()  # noqa: SIM905
WARNED = {
    "tg-duplicate-tier-names": "tiers 1 ('words') and 2 ('words')",
    "tg-reversed-interval": "interval 8 ('sil') ends before it starts",
    "tg-past-xmax": "past its declared end",
    "tg-size-too-small": "5 intervals announced, 8 found",
    "tg-size-too-large": "9 intervals announced, 8 found",
}
REFUSED = {
    "tg-duplicate-phone-tiers": "say which with --tier NUMBER",
    "tg-words-only": "no phone tier (tiers found: 1 'words')",
    "tg-truncated": "cut short: tier 'phones': 8 intervals announced, 4 found",
    "tg-unescaped-quote": "line 26:",
    "tg-empty-file": "the file is empty",
    "tg-wrong-object": "holds a PitchTier, not a TextGrid",
    "phn-resampled-audio": "2x the audio's length: they seem to count samples at 16000 Hz",
    "lab-transcript": "a transcript, not an alignment: align it first",
    "lab-transcript-numbers": "a transcript, not an alignment",
    "mlf-no-times": "no times",
    "ctm-integer-ids-alone": "needs Kaldi's phones.txt",
    "par-unaligned": "no timed tier",
    "eaf-unaligned-slots": "is not time-aligned",
    "eaf-symbolic": "no times of their own",
}
OTHER_STOPS = {
    "label-mfa-ipa": "pʰ tʲ kʰ",
    "label-xsampa": "pʰ tʰ kʰ",
    "label-trigraphs": "pʰ tʰ kʰ",
    "label-script-g": "b d ɡ",
    "label-ascii-g": "b d ɡ",
    "label-sampa-fricatives": "p - -",
    "label-nfd-c-cedilla": "p - k",
    "label-affricates": "p - -",
    "label-spn": "p - k",
}
TABLES = ["table-clean", "table-bom", "table-semicolon", "table-utf16-tsv", "table-padded", "table-xlsx"]
APART = ["tg-two-speakers", "tg-overlap", "phn-unreleased", "mlf-two-utterances", "table-duplicate-speaker"]
AUDIO = {"mlf-two-utterances": ["utt1", "utt2"], "emu-annot": ["s1_ses/utt_bndl/utt"]}


@pytest.fixture
def case(tmp_path):
    def build(name):
        shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
        if name.startswith("table"):
            for speaker in ("007", "NA", "1E2"):
                recording(tmp_path / speaker / "utt")
        elif name == "phn-timit":
            audio(tmp_path / "UTT.WAV", format="NIST")
        elif name == "phn-resampled-audio":
            audio(tmp_path / "utt.wav", SAMPLES[::2], 8000)
        else:
            for stem in AUDIO.get(name, ["utt"]):
                audio(tmp_path / f"{stem}.wav")
        return tmp_path

    return build


def assert_refused(folder, cause):
    """The file is named with the cause, and the run goes on with another."""
    recording(folder / "fine")
    corpus = read_corpus(folder)
    assert [found.name for found in corpus.recordings] == ["fine"]
    assert any(cause in notice.message and notice.path.startswith(str(folder)) for notice in corpus.notices)
    assert {file.path for file in corpus.files} == {str(path) for path in folder.rglob("*") if path.is_file()}


def test_no_case_is_forgotten():
    listed = {*SAME, *WARNED, *REFUSED, *OTHER_STOPS, *TABLES, *APART, "audio-stereo-two-speakers"}
    assert listed == {path.name for path in CASES.iterdir() if path.is_dir()}


@pytest.mark.parametrize("name", SAME)
def test_same_tokens(case, name):
    corpus = read_corpus(case(name))
    assert (stops(corpus), corpus.notices) == (STOPS, ())


@pytest.mark.parametrize("name", ["tg-short", "tg-binary", "tg-maus-tiers", "phn-timit", "par-maus-16000", "emu-annot"])
def test_same_words(case, name):
    corpus = read_corpus(case(name))
    assert corpus.context["word"].take(stop_rows(corpus)).tolist() == ["pa", "tu", "ko"]


@pytest.mark.parametrize("name", WARNED)
def test_same_tokens_and_a_warning(case, name):
    corpus = read_corpus(case(name))
    assert stops(corpus) == STOPS
    assert WARNED[name] in messages(corpus)


@pytest.mark.parametrize("name", REFUSED)
def test_a_message(case, name):
    assert_refused(case(name), REFUSED[name])


@pytest.mark.parametrize("name", OTHER_STOPS)
def test_labels(case, name):
    expected = [(ipa, *stop[1:]) for ipa, stop in zip(OTHER_STOPS[name].split(), STOPS, strict=True) if ipa != "-"]
    corpus = read_corpus(case(name))
    assert (stops(corpus), corpus.notices) == (expected, ())
    assert corpus.skipped.counts() == ({"not transcribed": 2} if name == "label-spn" else {})


def test_original_labels_are_kept(case):
    corpus = read_corpus(case("label-position-suffix"))
    assert corpus.label.take(stop_rows(corpus)).tolist() == ["P_B", "T_B", "K_B"]


@pytest.mark.parametrize("tier", ["2", "3"])
def test_a_tier_is_chosen_by_number(case, tier):
    corpus = read_corpus(case("tg-duplicate-phone-tiers"), tier=tier)
    assert (stops(corpus) == STOPS) == (tier == "2")


def test_two_speakers(case):
    corpus = read_corpus(case("tg-two-speakers"))
    assert (stops(corpus), speakers(corpus)) == (STOPS * 2, ["B - 2", "A-1"])


def test_overlap(case):
    corpus = read_corpus(case("tg-overlap"))
    assert corpus.label.take(np.flatnonzero(~corpus.usable)).tolist() == ["a", "t"]
    assert "overlap at 0.41 s" in messages(corpus)


def test_timit_releases_mark_the_burst(case):
    corpus = read_corpus(case("phn-timit"))
    assert corpus.burst_mark[stop_rows(corpus)] == pytest.approx([0.24, 0.51, 0.81])
    assert corpus.voicing_mark[stop_rows(corpus)] == pytest.approx([0.27, 0.55, 0.86])


def test_unreleased(case):
    corpus = read_corpus(case("phn-unreleased"))
    assert stops(corpus) == [("p", 0.15, 0.24), ("t", 0.24, 0.27), ("k", 0.7, 0.86)]
    assert corpus.mark_source.take(stop_rows(corpus)).tolist() == ["unreleased", "release", "unreleased"]
    assert corpus.burst_mark[stop_rows(corpus)] == pytest.approx([np.nan, 0.24, np.nan], nan_ok=True)


def test_mlf(case):
    corpus = read_corpus(case("mlf-two-utterances"))
    assert (stops(corpus), corpus.recording.names) == (STOPS * 2, ("utt1", "utt2"))
    assert corpus.context["word"].take(stop_rows(corpus)).tolist() == ["pa", "tu", "ko"] * 2


@pytest.mark.parametrize("name", [*TABLES, "table-duplicate-speaker"])
def test_tables(case, name):
    corpus = read_corpus(case(name))
    rows, clash = stop_rows(corpus)[::3], name not in TABLES
    assert corpus.speaker.take(rows).tolist() == ["007", "1E2", "NA"]
    assert list(corpus.columns) == ["group", "age"]
    assert corpus.columns["group"].take(rows).tolist() == [None if clash else "bé", "ko", "ko"]
    assert corpus.columns["age"].values[rows] == pytest.approx([np.nan if clash else 31.5, np.nan, 40], nan_ok=True)
    assert "rows 2 and 5 disagree on 007" in messages(corpus) if clash else not corpus.notices


def wav(folder, edit):
    path = audio(folder / "utt.wav")
    path.write_bytes(edit(path.read_bytes()))


READABLE = {
    "clean": (lambda d: audio(d / "utt.wav"), ""),
    "float": (lambda d: audio(d / "utt.wav", subtype="FLOAT"), ""),
    "8bit": (lambda d: audio(d / "utt.wav", subtype="PCM_U8"), ""),
    "rf64": (lambda d: audio(d / "utt.wav", format="RF64"), ""),
    "flac": (lambda d: audio(d / "utt.flac"), ""),
    "aiff": (lambda d: audio(d / "utt.aif", format="AIFF"), ""),
    "sphere-as-wav": (lambda d: audio(d / "utt.WAV", format="NIST"), ""),
    "slightly-shorter": (lambda d: audio(d / "utt.wav", SAMPLES[:-64]), ""),
    "streamed-header": (lambda d: wav(d, lambda b: b[:4] + b"\xff" * 4 + b[8:40] + b"\xff" * 4 + b[44:]), ""),
    "stereo-right-only": (lambda d: audio(d / "utt.wav", np.c_[SAMPLES * 0, SAMPLES]), "channel 2 is used"),
    "stereo-opposite": (lambda d: audio(d / "utt.wav", np.c_[SAMPLES, -SAMPLES]), ""),
    "8k-ulaw": (lambda d: audio(d / "utt.wav", SAMPLES[::2], 8000, subtype="ULAW"), "nothing above 4 kHz"),
    "sphere-ulaw": (lambda d: audio(d / "utt.sph", SAMPLES[::2], 8000, format="NIST", subtype="ULAW"), "above 4 kHz"),
    "mp3": (lambda d: audio(d / "utt.mp3"), "programs differ on where it starts"),
}
SHORTEN = b"NIST_1A\n   1024\nsample_rate -i 16000\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
UNREADABLE = {
    "shorten": (lambda d: (d / "utt.sph").write_bytes(SHORTEN.ljust(4000)), "sph2pipe"),
    "zero-size-header": (lambda d: wav(d, lambda b: b[:40] + bytes(4) + b[44:]), "header says no samples"),
    "lfs-pointer": (lambda d: wav(d, lambda b: b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
    "m4a": (lambda d: (d / "utt.m4a").write_bytes(b"\0\0\0\x1cftypM4A ".ljust(4000, b"\0")), "WAV with ffmpeg"),
    "cut-flac": (lambda d: (d / "utt.flac").write_bytes((CASES / "utt.flac").read_bytes()[:9000]), "cut short"),
}


@pytest.mark.parametrize("name", READABLE)
def test_audio(tmp_path, name):
    write, warning = READABLE[name]
    write(tmp_path)
    corpus = read_corpus(grid(tmp_path / "utt.TextGrid").parent)
    assert stops(corpus) == STOPS
    assert warning in messages(corpus) if warning else not corpus.notices
    expected = SAMPLES[4800 : 6400 : 16_000 // corpus.recordings[0].rate]
    assert np.corrcoef(read_samples(corpus.recordings[0], 0.3, 0.4), expected)[0, 1] > 0.95


@pytest.mark.parametrize("name", UNREADABLE)
def test_unreadable_audio(tmp_path, name):
    write, cause = UNREADABLE[name]
    write(tmp_path)
    assert_refused(grid(tmp_path / "utt.TextGrid").parent, cause)


@pytest.mark.parametrize("header_is_stale", [False, True])
def test_audio_shorter_than_its_labels(tmp_path, header_is_stale):
    wav(tmp_path, lambda b: b[: 44 + 19_200]) if header_is_stale else audio(tmp_path / "utt.wav", SAMPLES[:9600])
    corpus = read_corpus(grid(tmp_path / "utt.TextGrid").parent)
    assert (stops(corpus), corpus.skipped.counts()) == (STOPS[:2], {"beyond the audio": 3})
    assert "the audio at 0.60 s" in messages(corpus)
    assert ("cut short" in messages(corpus)) == header_is_stale


@pytest.mark.parametrize("channels", [[0, 1], [1, 0]])
def test_each_speaker_has_their_own_channel(case, channels):
    folder = case("audio-stereo-two-speakers")
    audio(folder / "utt.wav", np.c_[SAMPLES, np.roll(SAMPLES, 800)][:, channels])
    corpus = read_corpus(folder)
    assert (speakers(corpus), [found.channel for found in corpus.recordings]) == (["A", "B"], channels)


@pytest.mark.parametrize(
    ("sounds", "grids", "junk"),
    [
        (["utt.WAV"], ["utt.textgrid"], []),
        (["utt.wav"], ["utt.TextGrid", ".ipynb_checkpoints/utt-checkpoint.TextGrid"], ["._utt.wav", "__MACOSX/a.wav"]),
        (["UTT.WAV", "UTT.WAV.wav"], ["UTT.TextGrid"], []),
        (["audio/s1/utt.wav", "audio/s2/utt.wav"], ["aligned/s1/utt.TextGrid", "aligned/s2/utt.TextGrid"], []),
    ],
)
def test_folders(tmp_path, sounds, grids, junk):
    for name in (*sounds, *junk):
        audio(tmp_path / name)
    for name in grids:
        grid(tmp_path / name)
    corpus, parallel = read_corpus(tmp_path), "/" in sounds[0]
    assert (stops(corpus), corpus.notices) == (STOPS * (1 + parallel), ())
    assert speakers(corpus) == (["s1", "s2"] if parallel else [None])


def test_unpaired_files_are_both_named(tmp_path):
    sound = audio(tmp_path / "utt.wav")
    labels = grid(tmp_path / "utt_aligned.TextGrid")
    assert "for example, utt_aligned.TextGrid with utt.wav" in messages(read_corpus(tmp_path))
    audio(sound, SAMPLES[:16_000])  # of another length, so it may be another recording
    assert_refused(labels.parent, f"is it {sound}?")
