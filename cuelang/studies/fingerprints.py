"""Digests by which tokens, speakers, rules and a run's inputs are known again."""

import functools
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from cuelang.arrays import Ints
from cuelang.compiler.compile import analyse
from cuelang.compiler.lowering import form_of, source_key
from cuelang.compiler.rules import Classification, Cue, Fork, RuleSet, Tree
from cuelang.corpus.columns import Column, Numbers, Words
from cuelang.corpus.model import Corpus
from cuelang.language import syntax
from cuelang.language.edits import one_line
from cuelang.language.syntax import stated
from cuelang.output.record import Digests, TuningRecord
from cuelang.runtime.selection import Sample

Hashes = NDArray[np.uint64]

# The record keeps the digests of this many training tokens. A corpus with a tenth of the training
# tokens then matches two of them nine times in ten. A smaller part is recognized by its speakers.
SAMPLED_TOKENS = 40
MOST_SPEAKERS = 10_000  # a round number that bounds the size of the record


class Fingerprint:
    """Digests of a study's tokens and of their speakers."""

    def __init__(self, sample: Sample) -> None:
        tokens = sample.values.tokens
        corpus, rows = tokens.corpus, tokens.rows[sample.rows]
        self._hashes = _token_hashes(corpus, rows)
        self.all_tokens = _digest([np.sort(self._hashes).astype("<u8").tobytes()])
        names = corpus.speaker.take(rows).counts()
        self.speakers = {f"{each >> 24:010x}" for each in _word_hashes(names).tolist()}  # the first 40 bits

    def to_record(self, earlier: TuningRecord | None) -> Digests:
        """What an earlier tuning chose lives on in the rules, so its digests stay too."""
        # The smallest hashes are a sample that hardly changes when a few tokens come or go, so diffs stay short.
        smallest = np.unique(self._hashes, return_counts=True)[0][:SAMPLED_TOKENS]  # ten times as fast with counts
        tokens = {f"{each:08x}" for each in smallest.astype(np.uint32).tolist()}
        speakers = sorted(self.speakers)[:MOST_SPEAKERS]
        if earlier is None:
            return Digests(self.all_tokens, frozenset(speakers), frozenset(tokens))
        known = earlier.digests
        are_partial = known.are_partial or not known.corpus
        return Digests(self.all_tokens, known.speakers.union(speakers), known.tokens | tokens, are_partial=are_partial)

    def has_some_of(self, sampled: frozenset[str]) -> bool:
        """Whether more of a record's sampled tokens are among these than chance explains."""
        numbers = [int(each, 16) for each in sampled if re.fullmatch("[0-9a-f]{8}", each)]
        distinct, counts = np.unique(self._hashes, return_counts=True)
        # Rows of short numbers can be equal by chance. Repeats within this table show how often.
        expected = len(numbers) * counts[counts > 1].sum() / max(len(self._hashes), 1)
        found = np.isin(numbers, distinct.astype(np.uint32)).sum()
        return bool(found > 1 + expected + 3 * expected**0.5)  # three standard deviations of a Poisson count


def share_a_speaker(some: Set[str], others: Set[str]) -> bool:
    """Whether two sets of speakers' digests overlap. Records differ in how many digits they keep of each."""
    for digits in {len(each) for each in (*some, *others)}:
        for short, long in ((some, others), (others, some)):
            if any(each[:digits] in short for each in long):
                return True
    return False


def rules_digest(files: Mapping[str, str] | Sequence[syntax.CueFile]) -> str:
    """A digest of all that decides how tuned rules score. It is empty if they have a mistake.

    Comments, layout, the names and order of cues, and the units that numbers are written in make no difference.
    The rules are compiled without a corpus, so that they mean the same on recordings as on a table.
    """
    analysis = analyse(files, mends=False)
    if analysis.errors or analysis.rules is None:
        return ""
    return _digest(line.encode(errors="replace") + b"\n" for line in sorted(_meaning(analysis.rules)))


def _meaning(rules: RuleSet) -> Iterator[str]:
    study = rules.study
    yield f"tokens {form_of(study.selection.phones).key} {form_of(study.selection.where).key}"
    if isinstance(study, Classification):
        yield f"classes {source_key(study.source)} {sorted(study.classes)}"
    else:
        yield f"models {[form_of(topic.term).key for topic in study.measures if topic.term]} {study.states}"
    for node in stated(rules.files, syntax.PhoneClass):
        yield "".join(one_line(node.span).split())
    for name, number in rules.settings.items():
        yield f"set {name} {float(number)}"
    for term, reference in rules.references.items():
        yield f"reference {form_of(term).key} {list(vars(reference).values())}"
    for key, tree in rules.trees.items():
        yield f"tree {key} {_tree_meaning(rules, tree)}"
    if not rules.trees:
        yield from map(_vote_meaning, rules.cues)


def _tree_meaning(rules: RuleSet, tree: Tree) -> str:
    if not isinstance(tree, Fork):
        return repr(tree)
    question = form_of(rules.condition(tree.question)).key
    return f"({question} {_tree_meaning(rules, tree.yes)} {_tree_meaning(rules, tree.no)})"


def _vote_meaning(cue: Cue) -> str:
    weight = form_of(cue.varied.term).key if cue.varied else cue.push
    if_unknown = float(cue.graded.unknown) if cue.graded else None
    return f"{cue.strength} {cue.polarity} {cue.target} {weight} {form_of(cue.condition).key} {if_unknown}"


def input_digests(texts: Iterable[str], corpus: Corpus) -> dict[str, str]:
    """A digest of each kind of input, and of all together. Where the files lie makes no difference."""
    digests = {
        "cues": _digest(text.replace("\r\n", "\n").encode(errors="replace") + b"\0" for text in texts),
        "labels and tables": _digest(_labels(corpus)),
    }
    if corpus.recordings:
        digests["marks and corrections"] = _digest(_corrections(corpus))
        digests["sound"] = _digest(_sound(corpus))
    return {"all inputs": _digest(digest.encode() for digest in digests.values()), **digests}


def _labels(corpus: Corpus) -> Iterator[bytes]:
    columns: list[Column] = [_file_names(corpus), corpus.speaker, corpus.label, corpus.phone]
    columns += [Numbers(corpus.start), Numbers(corpus.end), *corpus.neighbours.values()]
    yield from map(_bytes, columns)
    for name, column in sorted({**corpus.context, **corpus.columns}.items()):
        unit = column.unit if isinstance(column, Numbers) else ""
        yield f"{name} {unit}".encode(errors="replace") + _bytes(column)


def _corrections(corpus: Corpus) -> Iterator[bytes]:
    yield from map(_bytes, [corpus.mark_source, corpus.skipped])
    for times in (corpus.burst_mark, corpus.voicing_mark, corpus.closure_mark):
        if times is not None:
            yield _bytes(Numbers(times))
    for recording in corpus.recordings:
        yield _bytes(Numbers(np.array(recording.formant_marks, float).ravel()))
        yield f"{recording.formant_ceiling};".encode()


def _sound(corpus: Corpus) -> Iterator[bytes]:
    for path in dict.fromkeys(recording.audio for recording in corpus.recordings):
        # A file that cannot be read gave no values, and the run has warned of it.
        with suppress(OSError), path.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").digest()
    yield bytes(str([recording.channel for recording in corpus.recordings]), "ascii")


def _digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part)
    return whole.hexdigest()[:12]


def _bytes(column: Column) -> bytes:
    if isinstance(column, Words):
        return _hashes(column).astype("<u8").tobytes()
    return np.nan_to_num(column.values, nan=np.inf).astype("<f8").tobytes()  # NaN has more than one form


def _file_names(corpus: Corpus) -> Words:
    """Each row's recording, without its folders."""
    return corpus.recording.renamed(PurePosixPath(name).name for name in corpus.recording.names)


def _token_hashes(corpus: Corpus, rows: Ints) -> Hashes:
    """A token is known by its recording's name, its times and its neighbours. One that lacks those, by its values."""
    start, end = Numbers(corpus.start[rows].round(6)), Numbers(corpus.end[rows].round(6))
    names = _file_names(corpus).take(rows)
    columns: list[Column] = [names, start, end, corpus.label.take(rows)]
    if start.known.all() and names.known.all():
        columns += [corpus.neighbour(rows, -1), corpus.neighbour(rows, 1)]
    else:
        columns += [corpus.speaker.take(rows), *(column.take(rows) for column in corpus.columns.values())]
    # A sum does not depend on the order of the columns.
    return functools.reduce(np.add, map(_hashes, columns))


def _hashes(column: Column) -> Hashes:
    if isinstance(column, Words):
        return np.append(_word_hashes(column.names), np.uint64(0))[column.codes]
    # Single precision survives a spreadsheet's rounding, and adding 0 turns -0 into 0.
    bits = (np.nan_to_num(column.values).astype(np.float32) + 0).view(np.uint32).astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):  # the SplitMix64 mixer
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits


def _word_hashes(words: Iterable[str]) -> Hashes:
    texts = (unicodedata.normalize("NFC", word).encode(errors="replace") for word in words)
    return np.array([int.from_bytes(hashlib.sha256(text).digest()[:8]) for text in texts], np.uint64)
