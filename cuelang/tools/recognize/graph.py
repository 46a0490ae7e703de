"""The graph that the decoder searches: Kaldi's recipe (Mohri, Pereira and Riley), in calls to kaldifst.

From right to left it joins the language model, the lexicon, each phone's two neighbours, and its states.
Labels are numbers, and 0 is none. Marks keep apart the paths that sound alike, until the graph is deterministic.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import kaldifst
import numpy as np

from cuelang.arrays import Ints
from cuelang.compiler.words import folded
from cuelang.corpus.model import PAUSE, Corpus, Recording
from cuelang.corpus.phonesets.sets import SETS
from cuelang.errors import FileError
from cuelang.text import read_text

# What can be said: a lexicon and an n-gram model, from word tiers or from the user's own files.

START, END = "<s>", "</s>"
DISCOUNT = 0.8  # what each bigram's count gives up for those never seen
MOST_GRAMS = 500_000  # the graph is built in memory
Phones = tuple[str, ...]
Lexicon = dict[str, Counter[Phones]]  # how often each word is said in each way
Grams = dict[tuple[str, ...], tuple[float, float]]  # natural logs of the probability and the back-off weight


class Said(NamedTuple):
    word: str
    phones: Phones  # with "" for one that is unknown
    row: int  # of its first phone


@dataclass(frozen=True)
class Language:
    lexicon: Lexicon
    grams: Grams


def spelled(word: str) -> str:
    """The word in lower case, without the punctuation around it."""
    return folded(word).strip(' *.,;:!?"“”«»¿¡…')


def transcript(corpus: Corpus, recording: Recording) -> list[Said]:
    """The words of its word tier."""
    if corpus.word_spans is None or "word" not in corpus.context:
        return []
    rows, starts = np.array(recording.rows, int), corpus.word_spans[:, 0]
    labels = zip(
        rows.tolist(), corpus.context["word"].take(rows).tolist(), corpus.phone.take(rows).tolist(), strict=True
    )
    words = (list(own) for _, own in groupby(labels, lambda label: starts[label[0]]))
    said = (Said(spelled(own[0][1] or ""), tuple(phone or "" for *_, phone in own), own[0][0]) for own in words)
    return [each for each in said if each.word]


def lexicon_of(transcripts: Iterable[Sequence[Said]]) -> Lexicon:
    lexicon: Lexicon = defaultdict(Counter)
    for said in (said for words in transcripts for said in words):
        lexicon[said.word][said.phones] += 1
    return lexicon


def bigrams(sentences: Iterable[Sequence[str]]) -> Grams:
    """Smoothed as by Kneser and Ney: a word's own probability grows with the number of words that it follows."""
    pairs = Counter(pair for words in sentences if words for pair in pairwise([START, *words, END]))
    followers, leaders = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    counts = Counter(first for first, _ in pairs.elements())
    spare = {word: DISCOUNT * followers[word] / count for word, count in counts.items()}
    alone = {START: 1.0} | {word: count / len(pairs) for word, count in leaders.items()}
    grams: Grams = {(word,): (math.log(p), math.log(spare.get(word, 1))) for word, p in alone.items()}
    for (first, second), count in pairs.items():
        grams[first, second] = math.log((count - DISCOUNT) / counts[first] + spare[first] * alone[second]), 0
    return grams


def equally_likely(words: Collection[str]) -> Grams:
    return {(word,): (-math.log(len(words) + 1), 0) for word in (*words, END)}


def read_arpa(path: Path) -> Grams:
    grams: Grams = {}
    order, lines = 0, read_text(path).splitlines()
    for number, line in enumerate(map(str.strip, lines), 1):
        if heading := re.fullmatch(r"\\(\d)-grams:", line):
            order = int(heading[1])
        elif line == "\\end\\" and (END,) in grams:
            return grams
        elif order and line and line != "\\end\\":
            fields = line.split()
            try:
                chance, back = (float(each) * math.log(10) for each in [fields[0], *(fields[order + 1 :] or ["0"])])
                if len(fields) <= order or not chance <= 0 or not back < math.inf:
                    raise ValueError
            except ValueError:
                cause = f"line {number} is not a log probability, a {order}-gram and perhaps a back-off weight"
                raise FileError(cause, path) from None
            grams[tuple(map(spelled, fields[1 : order + 1]))] = max(chance, -999), max(back, -999)
            if len(grams) > MOST_GRAMS:
                raise FileError(f"has more than the limit of {MOST_GRAMS:,} n-grams; prune it", path)
    raise FileError(f"is not a complete ARPA language model, which must have \\1-grams:, {END} and \\end\\", path)


def read_dictionary(path: Path, labels: Mapping[str, str]) -> Lexicon:
    """Lines of a word and its phones, as in CMUdict and MFA. `labels` has the trees' own label for each phone."""
    # A label's meaning is taken from the phone set that the trees' corpus seems to use, if the trees have that phone.
    own = {label: phone for phone, label in labels.items()} | {
        phone: phone for phone in labels if phone not in labels.values()
    }
    known = max(SETS.values(), key=lambda s: sum(getattr(s.read(x), "ipa", "") == p for p, x in labels.items()))
    lexicon: Lexicon = defaultdict(Counter)
    meanings: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip() or line.startswith((";;;", "#")):
            continue
        word, *symbols = line.partition(" # ")[0].split()
        if not (symbols := [symbol for symbol in symbols if not re.fullmatch(r"\d+\.\d+", symbol)]):
            raise FileError(f"line {number} needs a word and then its phones, with spaces between them", path)
        for symbol in set(symbols) - meanings.keys():
            read, bare = getattr(known.read(symbol), "ipa", ""), symbol.rstrip("012")
            meanings[symbol] = read if read in labels else own.get(symbol) or own.get(bare, symbol)
        lexicon[spelled(re.sub(r"\(\d+\)$", "", word))][tuple(map(meanings.__getitem__, symbols))] = 1
    return lexicon


def within(lexicon: Lexicon, grams: Grams, phones: Collection[str]) -> Language:
    """The words that both know, and that can be said with `phones`."""
    known, kept = set(phones), {}
    for word, ways in lexicon.items():
        usable = Counter({way: count for way, count in ways.items() if known.issuperset(way)})
        if usable and (word,) in grams and word not in (START, END):
            kept[word] = usable
    words = {*kept, START, END}
    return Language(kept, {gram: logs for gram, logs in grams.items() if words.issuperset(gram)})


# The graph that the decoder searches: Kaldi's recipe (Mohri, Pereira and Riley), in calls to kaldifst.

PAUSE_CHANCE = 0.2  # after each word
Placed = tuple[str, str]  # a phone and its word position
SILENCE: Placed = (PAUSE, "alone")
Triphone = tuple[str, Placed, str]
Line = tuple[float, ...]  # an arc's source, target, input, output and cost; or a final state and its cost


@dataclass(frozen=True, eq=False)
class Graph:
    fst: Any
    words: Sequence[str]  # by output label
    leaves: Ints  # the static leaf of each input label, less 1
    first_opening: int  # this input label and those after it mark the first frame of a word or a pause


def build_graph(language: Language, leaves_of: Callable[[Sequence[Triphone]], Ints]) -> Graph:
    """`leaves_of` gives (triphones, states): the static leaves, counted from 0, of which 0 is the pause."""
    words = {word: i for i, word in enumerate(["", *sorted(language.lexicon)])}
    placed = {phone for ways in language.lexicon.values() for way in ways for phone in _placed(way)}
    phones = [SILENCE, SILENCE, *sorted(placed)]  # beyond a recording's ends, at label 0, there is a pause
    lexicon = list(_lexicon(language, words, {phone: i for i, phone in enumerate(phones)}))
    marks = range(len(phones), max(int(line[2]) for line in lexicon if len(line) > 2) + 1)
    spoken = _tidied(_joined(_fst(lexicon), _fst(_grammar(language, words))))
    in_context, contexts = kaldifst.compose_context(marks, 3, 1, spoken)

    labels = [label for label, context in enumerate(contexts) if len(context) == 3]
    triphones = [(phones[a][0], phones[b], phones[c][0]) for a, b, c in map(contexts.__getitem__, labels)]
    leaves = leaves_of(triphones)
    size, opens = int(leaves.max()) + 1, np.array([own[1] in ("initial", "alone") for _, own, _ in triphones])
    openings, numbers = np.unique(leaves[opens, 0], return_inverse=True)
    chains = leaves + 1
    chains[opens, 0] = size + 1 + numbers
    all_leaves = np.concatenate([np.arange(size), openings])
    others = [label for label, context in enumerate(contexts) if len(context) == 1]
    passed = dict(zip(others, itertools.count(len(all_leaves) + 1)))
    in_states = _tidied(_joined(_fst(_states(labels, chains, passed)), in_context))
    marked = _joined(_fst(_loops(all_leaves, passed.values())), in_states)
    kaldifst.rmepsilon(marked)  # while the marks stand, or each word would get a copy of all that may follow it
    kept = ((0, 0, label, label, 0) for label in range(1, len(all_leaves) + 1))
    fst = _joined(_fst([(0, 0), *kept, *((0, 0, 0, mark, 0) for mark in passed.values())]), marked)
    return Graph(kaldifst.StdConstFst(fst), list(words), all_leaves, size + 1)


def _placed(way: Phones) -> list[Placed]:
    positions = ["initial", *["medial"] * (len(way) - 2), "final"] if len(way) > 1 else ["alone"]
    return list(zip(way, positions, strict=True))


def _grammar(language: Language, words: Mapping[str, int]) -> Iterator[Line]:
    """A state for each history. The two labels after the last word's stand for backing off and for a sentence's end.

    A recording may hold many sentences, so the end of one leads back to the start.
    """
    grams = language.grams
    states = {history: i for i, history in enumerate(dict.fromkeys([(START,), (), *(gram[:-1] for gram in grams)]))}

    def reach(history: tuple[str, ...]) -> tuple[int, float]:
        cost = 0.0
        while history not in states:
            cost, history = cost - grams.get(history, (0, 0))[1], history[1:]
        return states[history], cost

    for history, state in states.items():
        if history:
            target, cost = reach(history[1:])
            yield state, target, len(words), 0, cost - grams.get(history, (0, 0))[1]
    for gram, (chance, _) in grams.items():
        if gram[-1] == END:
            yield states[gram[:-1]], -chance
            yield states[gram[:-1]], states[START,], len(words) + 1, 0, -chance
        elif gram[-1] != START:
            target, cost = reach(gram)
            yield states[gram[:-1]], target, words[gram[-1]], words[gram[-1]], cost - chance


def _lexicon(language: Language, words: Mapping[str, int], phones: Mapping[Placed, int]) -> Iterator[Line]:
    """Words lead from state 1 to state 0, and from there a pause or nothing leads back."""
    mark, states, uses = max(phones.values()) + 1, itertools.count(2), Counter[Phones]()
    yield 0, 1, 0, 0, -math.log(1 - PAUSE_CHANCE)
    yield 0, 1, phones[SILENCE], 0, -math.log(PAUSE_CHANCE)
    yield 1, 1, mark, len(words), 0
    yield 1, 0
    # The end of a sentence is said as a pause, with a mark to tell it from a pause within one.
    between = next(states)
    yield 1, between, phones[SILENCE], len(words) + 1, 0
    yield between, 1, mark + 1, 0, 0
    sharing = Counter(way for ways in language.lexicon.values() for way in ways)
    for word, ways in language.lexicon.items():
        for way, times in ways.items():
            uses[way] += 1
            labels = [phones[each] for each in _placed(way)]
            if sharing[way] > 1:  # words that sound alike each end in a mark of their own
                labels.append(mark + uses[way])
            path = [1, *(next(states) for _ in labels[1:]), 0]
            yield 1, path[1], labels[0], words[word], math.log(max(ways.values()) / times)
            yield from ((path[i], path[i + 1], labels[i], 0, 0) for i in range(1, len(labels)))


def _states(labels: Sequence[int], chains: Ints, marks: Mapping[int, int]) -> Iterator[Line]:
    """From a chain of leaves to each triphone that has it."""
    yield 0, 0
    yield from ((0, 0, new, old, 0) for old, new in marks.items())
    states: dict[tuple[int, ...], int] = {(): 0}  # by the leaves that are still to come
    for label, chain in zip(labels, map(tuple, chains.tolist()), strict=True):
        for rest in (chain[i:] for i in range(len(chain) - 1, 0, -1) if chain[i:] not in states):
            states[rest] = len(states)
            yield states[rest], states[rest[1:]], rest[0], 0, 0
        yield 0, states[chain[1:]], chain[0], label, 0


def _loops(leaves: Ints, marks: Iterable[int]) -> Iterator[Line]:
    """Lets each leaf last any number of frames."""
    yield 0, 0
    yield from ((0, 0, mark, mark, 0) for mark in marks)
    yield from ((0, leaf + 1, label, label, 0) for label, leaf in enumerate(leaves.tolist(), 1))
    for leaf in np.unique(leaves + 1).tolist():
        yield leaf, leaf, leaf, 0, 0
        yield leaf, 0, 0, 0, 0


def _fst(lines: Iterable[Line]) -> Any:
    return kaldifst.compile("\n".join(" ".join(map(str, line)) for line in lines))


def _joined(left: Any, right: Any) -> Any:
    kaldifst.arcsort(left, sort_type="olabel")
    kaldifst.arcsort(right, sort_type="ilabel")
    return kaldifst.compose(left, right)


def _tidied(fst: Any) -> Any:
    kaldifst.determinize_star(fst)
    kaldifst.minimize_encoded(fst)
    return fst
