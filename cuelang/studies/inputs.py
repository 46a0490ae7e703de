"""The forms in which the public functions take cues and corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cuelang.compiler.compile import analyse, compile_rules
from cuelang.compiler.rules import Classification, RuleSet, leaves
from cuelang.compiler.words import as_words, folded
from cuelang.corpus.columns import Words, column_key
from cuelang.corpus.model import Corpus
from cuelang.errors import CueError, CuelangError, FileError
from cuelang.language.load import SUFFIX, Finder, own_files, parse_sources, read_sources, with_used
from cuelang.language.syntax import Ask, Broken, Cluster, CueFile, Vary, stated
from cuelang.output.writer import require_whole
from cuelang.studies.classify.study import is_tuned

# A file or folder; source texts by file name, such as a result's `files`; or files already parsed.
Cues = Path | str | Mapping[str, str] | tuple[CueFile, ...]
# Folders, recordings or token tables; or what `read_corpus` made of them.
CorpusLike = Corpus | Path | str | Sequence[Path | str]


def read_cues(cues: Cues, finder: Finder | None = None) -> tuple[CueFile, ...]:
    """Parse a rule set and the files that it uses. If that fails, the error has the compiler's findings too."""
    if isinstance(cues, tuple):
        return cues
    if not isinstance(cues, Mapping):
        require_whole(Path(cues))
    sources = cues if isinstance(cues, Mapping) else read_sources(Path(cues))
    files, _ = parse_sources(sources)
    if sources and not files:
        raise FileError(
            f"this is the record of a tuning, and holds no cues; give the {SUFFIX} file beside it", next(iter(sources))
        )
    whole = with_used(files, finder)
    if stated(whole, Broken):
        compile_rules(whole)
    return whole


def as_corpus(corpus: CorpusLike) -> Corpus:
    if isinstance(corpus, Corpus):
        return corpus
    from cuelang.corpus.load import read_corpus

    return read_corpus(corpus)


def load_classifier(cues: Cues, corpus: CorpusLike) -> tuple[RuleSet, Corpus]:
    """Like `load_to_apply`. A cluster study is refused first, as mending its other faults would not help."""
    files = read_cues(cues)
    if stated(files, Cluster):
        raise CuelangError(
            f"{own_files(files)[0].source.name}: a 'cluster' study gives its tokens no class to predict or explain; "
            "`cuelang optimize`, `cuelang evaluate` and `cuelang report` show its results, "
            "and `cuelang export` draws its trees"
        )
    return load_to_apply(files, with_classes(files, as_corpus(corpus)))


def studied_column(files: tuple[CueFile, ...]) -> str | None:
    """The column of the corpus that the rules predict, if they predict one."""
    rules = analyse(files).rules
    if rules and isinstance(rules.study, Classification) and rules.study.source.kind == "column":
        return rules.study.source.column
    return None


def with_classes(files: tuple[CueFile, ...], corpus: Corpus) -> Corpus:
    """The corpus, made to know every class that the rules name, so that they compile on it.

    Speech that nobody has coded gets the study's column, with every value unknown. Speech that happens to lack a
    class gets its name, without any token.
    """
    wanted = studied_column(files)
    rules = analyse(files).rules if wanted else None
    if not wanted or not rules:
        return corpus
    name = next((name for name in corpus.columns if column_key(name) == column_key(wanted)), wanted)
    column = as_words(corpus.columns.get(name) or Words.unknown(len(corpus)))
    at_leaves = (leaf for tree in rules.trees.values() for leaf in leaves(tree))
    named = dict.fromkeys([*(cue.target for cue in rules.cues), *at_leaves])
    codes = set(map(folded, column.names))
    lacking = [word for word in named if folded(word) not in codes]
    # Where the column has codes that the rules do not name, a class that it lacks is more likely a slip.
    has_other_codes = not codes <= set(map(folded, named))
    if name in corpus.columns and (has_other_codes or not lacking):
        return corpus
    return replace(corpus, columns={**corpus.columns, name: Words(column.codes, (*column.names, *lacking))})


def load(cues: Cues, corpus: CorpusLike) -> tuple[RuleSet, Corpus]:
    files = read_cues(cues)
    corpus = as_corpus(corpus)
    return compile_rules(files, corpus), corpus


def load_to_apply(cues: Cues, corpus: CorpusLike) -> tuple[RuleSet, Corpus]:
    """Like `load`, but tuned rules do without the columns that only their tuning read, and without some classes."""
    files, corpus = read_cues(cues), as_corpus(corpus)
    try:
        return load(files, corpus)
    except CueError:
        if column_key(studied_column(files) or "") in map(column_key, corpus.columns):
            corpus = with_classes(files, corpus)
        return replace(compile_rules(without_topics(files), corpus), files=files), corpus


def without_topics(files: tuple[CueFile, ...]) -> tuple[CueFile, ...]:
    """Tuned rules less their `ask` and `vary by` lines, which only tuning reads. Other rules are left whole."""
    rules = analyse(files, mends=False).rules if stated(files, Ask, Vary) else None
    if not rules or not (rules.trees or is_tuned(rules)):
        return files
    return tuple(
        replace(file, statements=tuple(node for node in file.statements if not isinstance(node, Ask | Vary)))
        for file in files
    )
