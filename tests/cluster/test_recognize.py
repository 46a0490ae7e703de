"""`cuelang recognize`, on synthetic speech."""

import itertools
import json
import math
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import stats

import cuelang
from cuelang.compiler.rules import Fork
from cuelang.corpus.columns import Numbers, Words
from cuelang.corpus.formats import read_annotations
from cuelang.corpus.formats.textgrid import format_textgrid
from cuelang.corpus.model import PAUSE
from cuelang.learn.cluster.gaussians import Gaussian, powers_of
from cuelang.learn.cluster.mixtures import align, fit_mixture
from cuelang.measures.tokens import Tokens
from cuelang.runtime.decide import descend
from cuelang.runtime.values import Values
from cuelang.studies.inputs import read_cues
from cuelang.tools.recognize import graph
from cuelang.tools.recognize.decoding import prepare
from cuelang.tools.recognize.results import WordError, edits_of, ratio
from cuelang.tools.recognize.search import hear
from cuelang.tools.recognize.trees import Trees

STUDY = """cluster mfcc of every phone in 3 states
ask previous phone, next phone, word position, gender, snr in 6 intervals, signal rate in 4 intervals
"""


@pytest.fixture(scope="module")
def setup(speech, tmp_path_factory):
    """Trees of six speakers, a recording of each of the other two, and a dictionary of all eight's words."""
    folder = tmp_path_factory.mktemp("recognize")
    shutil.copytree(speech, folder / "train", ignore=shutil.ignore_patterns("speaker0[78]"))
    shutil.copytree(speech, folder / "test", ignore=shutil.ignore_patterns("speaker0[1-6]", "*_[2-9].*"))
    cuelang.cluster({"a.cues": STUDY}, folder / "train", models=220).save(folder / "tuned")
    corpus = cuelang.read_corpus(speech)
    words = {said for each in corpus.recordings for said in graph.transcript(corpus, each)}
    (folder / "words.dict").write_text("".join(sorted({f"{w.word} {' '.join(w.phones)}\n" for w in words})), "utf-8")
    return folder


def recognized(setup, corpus, **more):
    return cuelang.recognize(setup / "tuned", corpus, **({"dictionary": setup / "words.dict"} | more))


@pytest.fixture(scope="module")
def result(setup):
    return recognized(setup, setup / "test", by=["gender"])


def heard(result):
    return {recording.audio.stem: words for recording, words in result.found.items()}


def test_unseen_speakers_words_are_found_at_their_times(result):
    assert result.word_error < 0.3
    assert (result.tokens, result.outside_lexicon, result.verdict.caution) == (28, 0, "")
    assert sum(group.words * group.word_error for group in result.groups["gender"].values()) == pytest.approx(
        28 * result.word_error
    )
    for recording, words in result.found.items():
        truth = result.corpus.word_spans[[said.row for said in graph.transcript(result.corpus, recording)]]
        assert np.median(np.abs(truth - [word[1:] for word in words])) < 0.03


def test_labels_are_read_only_for_scoring(setup, result, tmp_path):
    copy = shutil.copytree(setup / "test", tmp_path / "test")
    first, second = sorted(copy.rglob("*.TextGrid"))
    words = read_annotations(first)[0].tiers[0]
    first.write_text(format_textgrid([words], words.ends[-1]), "utf-8")
    second.rename(second.with_suffix(".txt")).write_text("only a transcript")
    partly = recognized(setup, copy)
    assert heard(partly) == heard(result)
    assert (partly.tokens, partly.dropped) == (14, {"recordings with no words to score": 1})
    assert not [notice for notice in partly.corpus.notices if "speaker0" in notice.path]
    first.unlink()
    bare = recognized(setup, copy)
    assert (heard(bare), bare.word_error) == (heard(result), None)


def noisy_take(setup, folder, times):
    """A recording in noise, in which the pause's model has weak speech to take. It is said `times` over."""
    samples, rate = soundfile.read(setup / "test/speaker07/speaker07_1.wav")
    samples = np.pad(samples, (rate, rate - len(samples) % (rate // 10)))
    samples += np.random.default_rng(0).normal(0, samples.std() / 4, len(samples))
    folder.mkdir()
    soundfile.write(folder / "take.wav", np.tile(samples, times), rate, "FLOAT")
    (folder / "recordings.csv").write_text("recording,gender\ntake,female\n")
    return folder, len(samples) / rate


def test_speech_that_is_repeated_in_a_long_recording_gives_the_same_words(setup, tmp_path):
    (short, seconds), (long, _) = (noisy_take(setup, tmp_path / str(times), times) for times in (1, 10))
    once, repeated = (heard(recognized(setup, folder))["take"] for folder in (short, long))
    assert len(once) >= 12
    assert [word.word for word in repeated] == [word.word for word in once] * 10
    starts = np.reshape([word.start for word in repeated], (10, -1)) - seconds * np.arange(10)[:, None]
    assert np.abs(starts - [word.start for word in once]).max() < 0.025


def test_a_sentence_may_begin_where_another_has_ended(setup, result, tmp_path):
    words = [word.word for word in heard(result)["speaker07_1"]]
    unigrams = "".join(f"-2 {word} -99\n" for word in sorted({"<s>", *words, "</s>"}))
    bigrams = "".join(f"0 {first} {second}\n" for first, second in itertools.pairwise(["<s>", *words, "</s>"]))
    (tmp_path / "lm").write_text(f"\\1-grams:\n{unigrams}\\2-grams:\n{bigrams}\\end\\\n", "utf-8")
    folder, _ = noisy_take(setup, tmp_path / "three", 3)
    assert [word.word for word in heard(recognized(setup, folder, arpa=tmp_path / "lm"))["take"]] == words * 3


def test_lookup_picks_the_model_that_walking_the_tree_does_at_every_frame(setup):
    corpus = cuelang.read_corpus(setup / "test")
    rules, gaussians = prepare(read_cues(setup / "tuned"), corpus)
    names, phones, random = [PAUSE, *gaussians.models], [*gaussians.phones], np.random.default_rng(0)
    sides, places = [*phones, PAUSE], ["initial", "medial", "final"]
    triphones = [(random.choice(sides), (p, random.choice(places)), random.choice(sides)) for p in phones * 3]
    trees, changing = Trees(rules, corpus, 3, names), 0
    leaves = trees.static_leaves(triphones)
    for number, recording in enumerate(corpus.recordings):
        signal = hear(recording).signal
        size = len(signal["snr"])
        signal["snr"] = signal["snr"] + np.linspace(-15, 15, size)  # so that it crosses every cut
        signal["snr"][:9] = np.nan
        choices, choice = trees.models(number, signal)
        for (before, (phone, place), after), own in zip(triphones, leaves, strict=True):
            same = {word: Words(np.zeros(size, int), (word,)) for word in (before, phone, after, place)}
            columns = {
                name: column.take(np.full(size, recording.rows.start)) for name, column in corpus.columns.items()
            }
            columns |= {"snr": Numbers(signal["snr"], "dB"), "signal rate": Numbers(signal["signal rate"])}
            table = replace(corpus, recordings=(), phone=same[phone], neighbours={-1: same[before], 1: same[after]})
            table = replace(table, columns=columns, context={"word position": same[place]})
            values = Values(Tokens(table, np.arange(size), {}, cuelang.Run()))
            for state, leaf in enumerate(own, 1):
                walked = np.zeros(size, int)
                for _, node, frames in descend(rules, rules.trees[phone, state], values, np.arange(size)):
                    walked[frames] = -1 if isinstance(node, Fork) else names.index(node)
                assert (choices[choice, leaf] == walked).all()
                changing += len(set(walked)) > 1
    assert changing > 20


def test_the_command_keeps_the_test_transcripts_out_and_writes_the_words(setup, speech, run, tmp_path):
    arguments = "recognize", setup / "tuned", setup / "test", "--words", speech, "-o"
    done = run(*arguments, tmp_path / "words.csv", "--json")
    figures = json.loads(done.stdout)
    assert "left out of --words" in done.stderr
    assert figures["word_error"] >= figures["outside_lexicon"] > 0.5
    lines = (tmp_path / "words.csv").read_text("utf-8-sig").splitlines()
    assert (lines[0], len(lines) - 1) == ("recording,speaker,word,start_s,end_s", len(figures["words"]))
    assert f"Word error {figures['word_error']:.1%} (95% interval" in run(*arguments, tmp_path / "grids").stdout
    tier = read_annotations(tmp_path / "grids/speaker07/speaker07_1.TextGrid")[0].tiers[0]
    assert [*filter(None, tier.labels)] == [w["word"] for w in figures["words"] if w["speaker"] == "speaker07"]
    with pytest.raises(cuelang.CuelangError, match="no lexicon"):
        cuelang.recognize(setup / "tuned", setup / "test", words=setup / "test")


def test_an_arpa_file_s_longer_n_grams_decide_between_homophones(setup, result, tmp_path):
    recording, words = next(iter(result.found.items()))
    names, lexicon = [word.word for word in words], (setup / "words.dict").read_text("utf-8")
    twin = next(line for line in lexicon.splitlines() if line.startswith(f"{names[2]} ")).partition(" ")[2]
    (tmp_path / "d").write_text(f";;; comment\n{lexicon}TWIN(2)\t0.9\t{twin}\n", "utf-8")
    unigrams = "".join(f"-2 {word}\n" for word in {*names, "</s>"}) + "-99 <s> 0\n-3 TWIN\n"
    longer = f"\\2-grams:\n-2 {names[0]} {names[1]} 0\n\\3-grams:\n-0.1 {names[0]} {names[1]} TWIN\n"
    for more, third in (("", names[2]), (longer, "twin")):
        (tmp_path / "lm").write_text(f"\\data\\\n\\1-grams:\n{unigrams}{more}\\end\\\n", "utf-8")
        corpus = replace(result.corpus, recordings=(recording,))
        again = recognized(setup, corpus, dictionary=tmp_path / "d", arpa=tmp_path / "lm")
        assert [word.word for word in again.found[recording][:3]] == [*names[:2], third]


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("dictionary", "pa p a\nlonely\n", "line 2 needs a word"),
        ("dictionary", "wow W AW1\n", "the trees lack the phones AW1, W"),
        ("arpa", "\\1-grams:\n-1 </s>\nmany pa\n", "line 3 is not a log probability"),
        ("arpa", "\\1-grams:\n-1 </s>\n", "not a complete ARPA"),
        ("arpa", "\\1-grams:\n-1 </s>\n\\end\\", "the language model has none of them"),
    ],
)
def test_a_bad_dictionary_or_language_model_is_refused(setup, tmp_path, option, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(cuelang.CuelangError, match=message):
        recognized(setup, setup / "test", **{option: tmp_path / "file"})


def test_questions_that_need_labels_are_mistakes_with_the_nearest_that_do_not(setup, result, tmp_path):
    path = shutil.copytree(setup / "tuned", tmp_path / "tuned") / "a.cues"
    text = path.read_text("utf-8").replace("if snr <", "if rate * 1 dB <").replace("if previous phone", "if phone[-2]")
    path.write_text(text, "utf-8")
    with pytest.raises(cuelang.CuelangError) as raised:
        cuelang.recognize(path.parent, result.corpus)
    hints = {problem.message.partition(",")[0]: problem.hint for problem in raised.value.problems}
    assert hints.keys() == {"rate", "phone[-2]"}
    assert "ask 'signal rate' instead" in hints["rate"]
    assert "ask 'previous phone' instead" in hints["phone[-2]"]


def test_silent_short_and_damaged_recordings_are_accounted_for(setup, tmp_path):
    for name, samples in {"silent": np.zeros(8000), "short": np.ones(20) / 9, "nan": np.full(8000, np.nan)}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, 8000, subtype="FLOAT")
    (tmp_path / "recordings.csv").write_text("recording,gender\nsilent,male\nshort,male\nnan,male\n")
    result = recognized(setup, tmp_path)
    assert (heard(result), result.dropped) == ({"silent": [], "short": []}, {"recordings that cannot be read": 1})


def test_trees_without_mixtures_as_0_1_0_wrote_them_decode_too(setup, result, tmp_path):
    path = shutil.copytree(setup / "tuned", tmp_path / "tuned") / "gaussians.json"
    data = json.loads(path.read_text("utf-8"))
    assert all(model.pop("mixture") for model in data["models"].values())
    path.write_text(json.dumps(data))
    assert cuelang.recognize(path.parent, result.corpus, dictionary=setup / "words.dict").word_error < 0.4


def test_each_history_s_bigram_probabilities_add_up_to_one():
    grams = graph.bigrams([["a", "b", "a"], ["b", "b", "c"], ["a", "b"]])
    for first in ("<s>", "a", "b", "c"):
        backed_off = {second: grams[first,][1] + grams[second,][0] for second in ("a", "b", "c", "</s>")}
        logs = [grams.get((first, second), [log])[0] for second, log in backed_off.items()]
        assert sum(map(math.exp, logs)) == pytest.approx(1)


def test_a_dictionary_with_stress_digits_fits_trees_without_them(tmp_path):
    (tmp_path / "d").write_text("ABOVE  AH0 B AH1 V\n")
    assert graph.read_dictionary(tmp_path / "d", {"ɐ": "AH", "b": "B", "v": "V"}) == {
        "above": Counter([("ɐ", "b", "ɐ", "v")])
    }


def test_errors_are_counted_by_kind_and_the_interval_is_student_s():
    edits = edits_of(list("abcdefg"), list("xbdefyg"))
    assert WordError.of(edits, np.zeros(7, int)) == WordError(7, 1, 1, 1, 3 / 7, None)
    errors = np.array([30, 42, 35, 51, 28, 44])
    assert ratio(errors, np.full(6, 100))[1] == pytest.approx(
        stats.ttest_1samp(errors / 100, 0).confidence_interval(), 1e-3
    )


def test_realigning_finds_the_best_of_all_paths():
    scores = np.random.default_rng(0).normal(size=(50, 9, 3))
    paths = np.array([np.repeat([0, 1, 2], [i, j - i, 9 - j]) for i, j in itertools.combinations(range(1, 9), 2)])
    assert (align(scores) == paths[scores[:, np.arange(9), paths].sum(axis=2).argmax(axis=1)]).all()


def test_a_mixture_finds_two_clusters():
    points = np.random.default_rng(0).normal(size=(4000, 2)) + np.repeat([[-3, -1], [3, 1]], [1500, 2500], axis=0)
    mixture = fit_mixture(powers_of(points), np.ones(4000), Gaussian.of(points), 2)
    assert mixture.weights == pytest.approx([0.375, 0.625], abs=0.02)
    assert mixture.mean == pytest.approx(np.array([[-3, -1], [3, 1]]), abs=0.15)
