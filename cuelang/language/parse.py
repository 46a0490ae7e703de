"""From the text of a cue file to its statements, with every syntax error in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser
from platformdirs import user_cache_path

from cuelang.errors import CueError, Problem, Source, Span, mistake, nearest
from cuelang.language import limits, syntax
from cuelang.language.builder import COMMA_HINT, Builder
from cuelang.language.lexer import GRAMMAR, KEYWORDS, TokenKind, code_tokens, lex, plain
from cuelang.language.syntax import Head, Polarity, Strength, Word, walk

# The parser's failures, put in words that say what to change.

# The first word of each kind of statement, as the grammar has it.
_STATEMENTS = re.findall(r"^\?statement: (.*)", GRAMMAR, re.MULTILINE)[0].replace(" ", "")
_OPENERS = (*map(str, Strength), *re.findall(rf'^(?:{_STATEMENTS}): "(\w+)"i', GRAMMAR, re.MULTILINE))
_CONTINUATIONS = ("and", "or", "unless", "with", "if", "else", "where", "within")
_CUE_FORM = 'a cue reads: weak velar "a name": CONDITION'

_STEP_HINT = "write <1200..1800 step 100>"
_UNIT_HINT = "close the set with > and put the unit after it: <6,9,12> dB"


class _SignSlip(NamedTuple):
    """A common misuse of signs, which is known by the text around the place where the parser stopped."""

    before: str  # a pattern for the end of the text that was read
    rest: str  # a pattern for the start of the text that could not be read
    message: str
    hint: str


# The first that matches is used.
_SIGN_SLIPS = [
    _SignSlip(r"\d$", r",\d", "a comma inside a number", COMMA_HINT),
    _SignSlip(r"<[^<>]*\d,\d+\s*$", r"\.\.", "a comma inside a number", COMMA_HINT),
    _SignSlip(r"<[^<>]*\d\s*$", r";", "the numbers of a set are separated by commas", f"<6,9,12>; {COMMA_HINT}"),
    _SignSlip(r"\.\.\s*[-+]?[\d.]+\s*$", r">", "this set has no step", _STEP_HINT),
    _SignSlip(r"<[-+\d\s.,]*[\d.]\s*$", r"(?!step)[a-zA-Z%]", "a set holds only numbers", _UNIT_HINT),
    _SignSlip(r"<[^<>]*\d\s*$", r"…|\.\.\.|-\s*\d", "a range in a set has two dots", _STEP_HINT),
    _SignSlip(r"\d\s+$", r"\d{3}\b", "a space inside a number", COMMA_HINT),
    _SignSlip(
        r"[^<>]$", r"[=!]=?", "a condition cannot use '='", "compare numbers with < <= > >=, and words with 'is'"
    ),
    _SignSlip(r"(?i)^use\s*$", r"(?!\")", "the file's name goes in double quotes", 'use "common/bands.cues"'),
    _SignSlip(
        r"(?i)\bcent(re|er)\s*$", r"(?i)of\b", "the centre of gravity is called 'centroid'", "as in: burst centroid"
    ),
    _SignSlip(r"\*$", r"\*", "a power is written with '^'", "as in: x^2"),
    _SignSlip(r"", r"['‘’]", "single quotes", 'put a name in "double quotes", and a column in `backticks`'),
    _SignSlip(r"", r'"[^"\n]*(\n|$)', "this quote is never closed", ""),
    _SignSlip(r"", r"&|\|", "this sign is not part of the language", "write 'and' or 'or'"),
    _SignSlip(
        r"(?i)\b(above|below|to) [\d.]+ *k?Hz\s*$",
        r"[<>]",
        "a comparison cannot follow a frequency here",
        "if that is a band of the spectrum, write as in: (HNR below 3 kHz) > 10 dB",
    ),
    _SignSlip(r"[<>][^<>:]*$", r"[<>]", "two comparisons in a row", "join them with 'and', or write: X in A to B"),
]
_LOOK_BACK = 200  # characters; searching all of a long statement for each pattern would be slow
# What to call the grammar's tokens. Of those that the parser wanted, the first in this table is named.
_WANTED = {
    "COLON": "':'",
    "EQUAL": "'='",
    "RPAR": "')'",
    "MORETHAN": "'>'",
    "OF": "'of'",
    "BY": "'by'",
    "ELSE": "'else'",
    "CLASSES": "'classes'",
    "TO": "'to'",
    "TREE": "'tree' or 'vote'",
    "NUMBER": "a number",
    "NAME": "a name",
    "LABEL": "a word",
    "PHONE": "a phone",
}


def syntax_problem(error: UnexpectedInput, source: Source, text: str, offset: int) -> Problem:
    """Explain `error`, met in the statement `text` that starts `offset` characters into `source`."""
    at, ended = error.pos_in_stream or 0, False
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        at, ended = error.token.end_pos or 0, True
    found = "" if ended else next((token.text for token in lex(text[at : at + 80])), "")
    span = Span(source, offset + at, offset + at + len(found))
    before, rest = text[:at], text[at:]
    wanted = _wanted(error)

    if not before and "CLASSIFY" in wanted:
        return _opener_problem(span, found)
    if indented := re.search(rf"\n\s+({'|'.join(_OPENERS)})\b", text[: at + len(found)], re.IGNORECASE):
        place = Span(source, offset + indented.start(1), offset + indented.end(1))
        return Problem(place, "this line is indented, so it continues the one above", "remove the spaces before it")
    if re.match(r"(strong|weak)\b", text, re.IGNORECASE) and ":" not in before and not rest.startswith((",", "'", '"')):
        return _header_problem(span, before)
    for slip in _SIGN_SLIPS:
        if re.search(slip.before, before[-_LOOK_BACK:]) and re.match(slip.rest, rest):
            return Problem(span, slip.message, slip.hint)
    message = "the statement stops too soon" if ended else f"'{found}' does not fit here"
    return Problem(span, message, _expectation(wanted))


def _opener_problem(span: Span, word: str) -> Problem:
    message = f"a statement cannot start with '{word}'"
    if word.lower() in _CONTINUATIONS:
        return Problem(span, message, "indent this line to continue the one above", f"    {word}")
    if meant := nearest(word, _OPENERS):
        return Problem(span, message, f"did you mean '{meant}'?", meant)
    return Problem(span, message, f"start with {', '.join(_OPENERS)}; or with # for a comment")


def heads_of(span: Span) -> tuple[Head, ...]:
    """What a statement that does not parse was meant to be and to declare, and so for those indented under it."""
    heads, start = list[Head](), span.start
    for line in span.text.split("\n"):
        tokens = list(takewhile(lambda token: token.text != ":" and token.kind != TokenKind.COMMENT, lex(line)))
        first = tokens[0].text.lower() if tokens else ""
        if first in _OPENERS or not heads:
            opener, name = nearest(first, _OPENERS) or "", None
            is_cue = opener in tuple(Strength)
            wanted = TokenKind.STRING if is_cue else TokenKind.NAME
            if token := next((token for token in tokens[1:] if token.kind == wanted), None):
                place = Span(span.source, start + token.start, start + token.end)
                name = Word(place, token.text[1:-1] if is_cue else token.text)
            heads.append(Head(opener, name))
        start += len(line) + 1
    return tuple(heads)


def _wanted(error: UnexpectedInput) -> set[str]:
    if isinstance(error, UnexpectedToken):
        return set(error.accepts or error.expected)
    return set(error.allowed) if isinstance(error, UnexpectedCharacters) else set()


def _header_problem(span: Span, before: str) -> Problem:
    """What is wrong with a cue that fails before its colon. `before` is what was read of it."""
    words = before.split()
    if len(words) == 2:
        meant = nearest(words[1], map(str, Polarity))
        if meant and meant != words[1].lower():
            start = span.start - len(before) + before.rindex(words[1])
            place = Span(span.source, start, start + len(words[1]))
            return Problem(place, f"unknown word '{words[1]}'", f"did you mean '{meant}'?", meant)
    has_class = len(words) > 1 and words[-1].lower() not in tuple(Polarity)
    message = "a ':' is missing before the condition" if has_class else "the cue's class is missing"
    return Problem(span, message, _CUE_FORM)


def _expectation(wanted: set[str]) -> str:
    if "LPAR" in wanted and "NUMBER" in wanted:
        return "a measure or a number should come here"
    if "$END" in wanted:
        return "conditions are joined with 'and', 'or' or 'unless'" if "AND" in wanted else ""
    return next((f"{words} should come here" for name, words in _WANTED.items() if name in wanted), "")


# From the text of a cue file to its statements, with every syntax error in it.

_GRADED = "graded_cue"
_BARE_LEVEL = re.compile(r"(level|amplitude) (above|below|near|in|outside)$")
_CODE_LINE = re.compile(r"^([^\S\n]*)[^\s#].*", re.MULTILINE)


@cache
def _parser(graded: bool = False) -> Lark:
    # The tables are slow to build, so lark keeps them, and builds them again if the grammar has changed. Loading them
    # can run code, so they go in the account's own cache folder and never in CUELANG_CACHE, which may be shared.
    tables = user_cache_path("cuelang", appauthor=False) / ("graded.parser" if graded else "statements.parser")
    with suppress(OSError):
        tables.parent.mkdir(parents=True, exist_ok=True)
    starts = [_GRADED] if graded else ["statement", "selection", "expr"]
    return Lark(GRAMMAR, parser="lalr", start=starts, propagate_positions=True, cache=str(tables))


def parse_file(name: str, text: str) -> tuple[syntax.CueFile, list[Problem]]:
    """The file's statements, and the problem of each that is `Broken`."""
    source = Source(name, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    simple, statements = plain(source.text), list[syntax.Statement]()
    for start, end in statement_ranges(simple):
        try:
            statements.append(_statement(source, simple[start:end], start))
        except CueError as error:
            span = Span(source, start, end)
            statements.append(syntax.Broken(span, error.problems[0], heads_of(span)))
    problems = [statement.problem for statement in statements if isinstance(statement, syntax.Broken)]
    return syntax.CueFile(source, tuple(statements), "\r\n" if "\r\n" in text else "\n"), problems


def parse_selection(name: str, text: str) -> syntax.SelectionClause:
    """What follows `of` in a study, given on its own."""
    selection: syntax.SelectionClause = _parse(Source(name, text), plain(text), 0, "selection")
    return selection


def parse_expression(name: str, text: str) -> syntax.Expr:
    expression: syntax.Expr = _parse(Source(name, text), plain(text), 0, "expr")
    return expression


def tokens_of(statement: syntax.Statement) -> list[Token]:
    """Every token of a statement that parsed, with positions counted from its start."""
    graded = isinstance(statement, syntax.CueStatement) and isinstance(statement.condition, syntax.GradedBody)
    text, start = plain(statement.span.text), _GRADED if graded else "statement"
    if "between" in text.lower() and not any(
        isinstance(node, syntax.RegionClause) and node.kind == syntax.RegionKind.BETWEEN for node in walk(statement)
    ):
        text = _between_as_name(text)
    return _read(text, start)[1]


def interactive_parsers(text: str) -> list[InteractiveParser]:
    """One for each way in which a statement may be read."""
    return [_parser(rule == _GRADED).parse_interactive(text, start=rule) for rule in ("statement", _GRADED)]


def _between_as_name(text: str) -> str:
    """The text with `between` as a plain word, as it is in the column of `3 < gap between stops and ...`.

    The grammar takes it for a keyword only before a space or a line break. So the space after it becomes a form feed,
    which is ignored like a space and leaves every position as it was.
    """
    ends = {token.end for token in lex(text) if token.text.lower() == "between"}
    return "".join("\f" if at in ends and letter == " " else letter for at, letter in enumerate(text))


def _statement(source: Source, text: str, offset: int) -> Any:
    """`lower lip` is a graded cue, and `lower lip > 3` a condition on the column lower_lip."""
    if not _looks_graded(text):
        return _parse(source, text, offset, "statement")
    try:
        return _parse(source, text, offset, _GRADED)
    except CueError:
        with suppress(CueError):
            return _parse(source, text, offset, "statement")
        raise


def _looks_graded(text: str) -> bool:
    """Whether it is a cue whose body starts with `higher` or `lower`."""
    if ":" not in text:
        return False
    words = [token.text.lower() for token in code_tokens(text)]
    if ":" not in words or words[0] not in tuple(syntax.Strength):
        return False
    body = words[words.index(":") + 1 :]
    # A bare `level` with a band is no measure, so `lower level above 3 dB` can only be about a column.
    return bool(body) and body[0] in ("higher", "lower") and not _BARE_LEVEL.match(" ".join(body[1:3]))


def statement_ranges(text: str) -> Iterator[tuple[int, int]]:
    """A statement runs on over the lines that are indented more than its first."""
    start, end, indent = None, 0, 0
    for line in _CODE_LINE.finditer(text):
        width = len(line[1].expandtabs())
        if start is None or width <= indent:
            if start is not None:
                yield start, end
            start, indent = line.end(1), width
        end = line.end()
    if start is not None:
        yield start, end


@lru_cache(1024)
def _read(text: str, rule: str) -> tuple[Tree[Token], list[Token]]:
    """The text's tree and all its tokens.

    Results are kept, since an editor has the file parsed after every key, and only one statement has changed.
    """
    parser = _parser(rule == _GRADED).parse_interactive(text, start=rule)
    try:
        tokens = list(parser.iter_parse())
        tree = parser.feed_eof(tokens[-1] if tokens else None)  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        error.interactive_parser = parser  # which tells what could have come there
        raise
    return tree, tokens


def _parse(source: Source, text: str, offset: int, rule: str) -> Any:
    """The syntax of `text`, which starts `offset` characters into `source`, as that rule of the grammar."""
    if text.count("(") > limits.NESTING:
        _refuse_deep_parentheses(source, text, offset)
    try:
        tree, _ = _read(text, rule)
    except UnexpectedInput as error:
        renamed = _between_as_name(text)
        if renamed != text:
            with suppress(CueError):
                return _parse(source, renamed, offset, rule)
        raise CueError(syntax_problem(error, source, text, offset)) from None
    return Builder(source, offset).build(tree)


def _refuse_deep_parentheses(source: Source, text: str, offset: int) -> None:
    depth = 0
    for token in lex(text):
        if token.text == "(":
            depth += 1
        elif token.text == ")":
            depth -= 1
        if depth > limits.NESTING:
            place = Span(source, offset + token.start, offset + token.end)
            raise mistake(place, f"parentheses are nested more than {limits.NESTING} deep, which is the limit")


# What the grammar lets follow the beginning of a statement.


@dataclass(frozen=True)
class Expected:
    tokens: tuple[Token, ...]  # those read so far
    kinds: frozenset[str]  # of the tokens that may follow, as the grammar names them
    keywords: tuple[str, ...]  # those among them


def expected_after(beginning: str) -> Expected:
    """Nothing is expected after a syntax error.

    >>> expected_after("decide by").keywords
    ('tree', 'vote')
    """
    # `between` and the `in` of a count are keywords only before certain words, which are not written yet.
    endings = [" 1 and" if re.search(r"(?i)\bbetween\b", beginning) else ""]
    if re.search(r"(?i)\bin\s+\d+\s+\Z", beginning):
        endings.append("intervals")
    tokens, kinds = list[Token](), set[str]()
    for ending in endings:
        for parser in interactive_parsers(plain(beginning) + ending):
            read = _read_until(parser, len(beginning))
            if read is not None:
                tokens = read
                kinds |= parser.accepts()  # type: ignore[no-untyped-call]
    # The grammar names each keyword's token by the word in capitals.
    return Expected(tuple(tokens), frozenset(kinds), tuple(sorted(KEYWORDS & {kind.lower() for kind in kinds})))


def _read_until(parser: InteractiveParser, end: int) -> list[Token] | None:
    """Let the parser read the tokens that start before `end`. None if they hold a syntax error."""
    read = []
    try:
        for token in parser.iter_parse():
            if (token.start_pos or 0) >= end:
                break
            read.append(token)
    except UnexpectedInput as error:
        if (error.pos_in_stream or 0) < end:
            return None
    return read


def open_parentheses(text: str) -> int:
    signs = [token.text for token in lex(text)]
    return signs.count("(") - signs.count(")")
