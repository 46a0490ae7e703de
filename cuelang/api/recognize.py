"""Recognizing words."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from cuelang.corpus.load import read_corpus
from cuelang.corpus.model import Corpus
from cuelang.errors import CuelangError
from cuelang.measures.run import Run
from cuelang.studies.inputs import CorpusLike, Cues, as_corpus, read_cues
from cuelang.tools.recognize.results import Recognized, check_output


def check_words(output: Path, corpus: Corpus) -> None:
    """Refuse a place for the recognized words, before the work. Only `recognize` needs to load what this does."""
    check_output(output, corpus)


def recognize(
    cues: Cues,
    corpus: CorpusLike,
    *,
    words: CorpusLike | Sequence[CorpusLike] = (),
    dictionary: Path | str | None = None,
    arpa: Path | str | None = None,
    by: Sequence[str] = (),
    run: Run = Run(),
) -> Recognized:
    """Find the words in recordings with the trees of `cluster mfcc`. It needs the extra `recognize`.

    Args:
        cues: The folder of the tuned trees.
        corpus: Folders or recordings. They need no labels; a word tier gives the word error.
        words: Other corpora, whose word tiers give the lexicon and a bigram model.
        dictionary: A pronouncing dictionary, in place of that lexicon.
        arpa: A language model in ARPA format, in place of those bigrams.
        by: Columns or measures to break the word error down by.
        run: The cores, cache and progress callback to use.

    Example:
        >>> error = cuelang.recognize("states", "corpus", dictionary="dictionary.txt").word_error
    """
    if not all(map(find_spec, ("kaldifst", "kaldi_decoder", "rapidfuzz"))):
        raise CuelangError('recognizing needs an extra package; in cuelang\'s folder, run: pip install ".[recognize]"')
    from cuelang.tools.recognize.decoding import recognize_words  # It loads those libraries.

    files = read_cues(cues)
    opened = corpus if isinstance(corpus, Corpus) else read_corpus(corpus, unaligned=True)
    sources = [as_corpus(each) for each in ([words] if isinstance(words, Corpus | Path | str) else words)]
    lexicon = Path(dictionary) if dictionary else None
    language_model = Path(arpa) if arpa else None
    return recognize_words(files, opened, sources, lexicon, language_model, by, run)
