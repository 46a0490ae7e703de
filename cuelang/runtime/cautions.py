"""What a user must be told when tuned rules may not read these tokens as they read their own."""

import math
from collections.abc import Iterator

import numpy as np

from cuelang.arrays import Floats, Ints
from cuelang.compiler import terms as t
from cuelang.compiler.quantities import on_scale
from cuelang.compiler.references import calls
from cuelang.compiler.rules import RuleSet
from cuelang.compiler.writing import write_value
from cuelang.corpus.columns import Words
from cuelang.errors import CorpusError, Notice
from cuelang.output.record import Mix
from cuelang.runtime.pools import ENOUGH
from cuelang.runtime.reference import Normalization
from cuelang.runtime.values import Values
from cuelang.wording import some

# Where a table's mix of classes could move `relative` and `zscore`.
# A column stands against its speaker's rows phone by phone, so the mix of phones does not move it. If the classes are
# a column that the phones do not tell, only the answers themselves could correct for their mix, and those are never
# read. Tuning records that mix instead, and the rules refuse a table whose speakers are too far from it.

# Of two classes that lie two standard deviations apart, a share that moves by 0.15 costs about 3 points of accuracy.
MOST_DISTANCE = 0.15
_TOLD = 0.99  # of the tokens have their phone's usual class, if the phones tell the classes


def mix_to_record(values: Values, classes: Words) -> Mix | None:
    """None if the mix cannot move a speaker's mean: her phones tell the classes, or each speaker has one class."""
    by_speaker = _crossed(values.references.speaker_of_tokens, classes)
    by_phone = _crossed(values.references.phone_of_tokens, classes)
    if any(table.max(axis=1).sum() >= _TOLD * table.sum() for table in (by_speaker, by_phone)):
        return None
    totals = by_speaker.sum(axis=0)
    shares = {name: round(float(n / totals.sum()), 3) for name, n in zip(classes.names, totals, strict=True) if n}
    return Mix(shares, round(distance(values, classes, shares), 3))


def distance(values: Values, classes: Words, shares: dict[str, float]) -> float:
    """How far a speaker's mix lies from `shares`, beyond chance. For two classes it is the change in one's share."""
    counts = _crossed(values.references.speaker_of_tokens, classes)
    sizes, rows = counts.sum(axis=1), _rows_of_speakers(values)
    at_least_one = np.maximum(sizes, 1)[:, None]
    own = counts / at_least_one  # (speakers, classes)
    usual = np.array([shares.get(name, 0) for name in classes.names])
    of_absent_classes = sum(share**2 for name, share in shares.items() if name not in classes.names)
    by_chance = own * (1 - own) / np.maximum(at_least_one - 1, 1)  # the variance of a share of so few tokens
    # A token that leaves one class enters another, so each change is counted twice.
    squares = (((own - usual) ** 2 - by_chance).sum(axis=1) + of_absent_classes) / 2
    # Only rows with a class are known to differ, and with few rows a speaker's mean is partly the usual one.
    effect = sizes / np.maximum(rows, ENOUGH)
    return math.sqrt(max(float(np.sum(sizes * effect**2 * squares) / sizes.sum()), 0))


def is_too_far(values: Values, classes: Words, tuned: Mix) -> bool:
    """Whether the speakers lie further from the tuning's mix than its own speakers did."""
    return distance(values, classes, tuned.shares) ** 2 - tuned.distance**2 > MOST_DISTANCE**2


def _crossed(words: Words, classes: Words) -> Floats:
    """The number of tokens with each word and each class. The first row is for those whose word is unknown."""
    counts = np.zeros((len(words.names) + 1, len(classes.names)))
    np.add.at(counts, (words.codes[classes.known] + 1, classes.codes[classes.known]), 1)
    return counts


def share_of_one_class(values: Values, classes: Words) -> float:
    """The share of the tokens whose speaker has several rows, and all of one class."""
    counts = _crossed(values.references.speaker_of_tokens, classes)
    sizes, rows = counts.sum(axis=1), _rows_of_speakers(values)
    return float(sizes[(rows > 1) & (counts.max(axis=1, initial=0) == rows)].sum() / max(sizes.sum(), 1))


def _rows_of_speakers(values: Values) -> Ints:
    """How many rows each speaker's mean is taken from, in the order of `_crossed`."""
    speaker = values.references.speaker_of_peers
    return np.bincount(speaker.codes + 1, minlength=len(speaker.names) + 1)


# What a user must be told when tuned rules may not read these tokens as they read their own.

_AGAIN = "run optimize on them again"
_MOSTLY = 0.5  # of the tokens


def normalizations(rules: RuleSet, values: Values) -> dict[str, Normalization]:
    """What is done to each value that the rules set against its speaker, by its text. Untuned ones are left out."""
    operands = (call.args[0] for call in calls(rules.terms()))
    return {name_of(each): values.references.of(each) for each in operands if not each.parameters}


def name_of(operand: t.Term) -> str:
    """Its text, and its scale if that is not Hz: `F3 - F2` has another mean in Bark."""
    scale = f" in {operand.unit.name}" if operand.unit and on_scale(operand) else ""
    return write_value(operand) + scale


def mix_of_tuning(rules: RuleSet, values: Values, classes: Words) -> Mix | None:
    """The mix of classes that the tuned rules rest on, if they do."""
    return mix_to_record(values, classes) if classes.names and _on_own_rows(rules, values) else None


def warnings_about(rules: RuleSet, values: Values, classes: Words, tuning: bool = False) -> tuple[Notice, ...]:
    """Why tuned rules may not read these tokens as they read their own. Where they surely do not, it is an error."""
    messages = list(_about_the_release(rules, values, tuning))
    # Tuning takes the speakers' means afresh, and so do rules that never recorded them.
    if not (tuning or rules.provenance.means_are_of_its_tokens):
        _refuse_another_mix(rules, values, classes)
        messages += _about_the_means(rules, values, classes)
    return tuple(Notice(rules.name, message) for message in messages)


def _about_the_release(rules: RuleSet, values: Values, tuning: bool) -> Iterator[str]:
    """At most one warning, with each reason why rules of an earlier release should be tuned again for these tokens."""
    provenance, reasons = rules.provenance, []
    if provenance.measured_otherwise and values.tokens.corpus.recordings:
        reasons.append(provenance.measured_otherwise)
    keeps_its_means = provenance.means_are_of_its_tokens or not tuning  # Tuning replaces any references.
    if provenance.normalized_otherwise and keeps_its_means and any(calls(rules.terms())):
        reasons.append(provenance.normalized_otherwise)
    if reasons:
        advice = "run optimize on the untuned cues again, so that the thresholds fit"
        yield f"was tuned by cuelang {provenance.release}, {', '.join(reasons)}; {advice}"


def _refuse_another_mix(rules: RuleSet, values: Values, classes: Words) -> None:
    record = rules.provenance.record
    if not (record and record.mix):
        return
    columns = _on_own_rows(rules, values)
    if columns and classes.counts() and is_too_far(values, classes, record.mix):
        shares = some((f"{share:.0%} {name}" for name, share in record.mix.shares.items()), 6)
        raise CorpusError(
            f"{rules.name}: the speakers here have another mix of classes than these rules were tuned on ({shares}). "
            f"That would move each speaker's mean of {some(columns)}, and so the decisions. Give all of each "
            "speaker's rows, tune the rules on this table, or write the cues without relative, zscore and nearey"
        )


def _about_the_means(rules: RuleSet, values: Values, classes: Words) -> Iterator[str]:
    record = rules.provenance.record
    if not (record or rules.references):  # They were never tuned.
        return
    found = normalizations(rules, values)
    if not found:
        return
    if record and record.settings is not None and record.settings != dict(rules.settings):
        yield f"its 'set' lines were changed after tuning, so its references and thresholds may not fit; {_AGAIN}"
    if rules.provenance.lacks_its_record and mix_of_tuning(rules, values, classes):
        yield (
            "lacks its record, so cuelang cannot check that these speakers have the mix of classes that it was tuned "
            "on. Another mix would shift their normalized values. Put the .record.toml file named in its first line "
            "beside it"
        )
    if lacking := [text for text, each in found.items() if not each.is_recorded]:
        yield (
            f"has no reference for {some(lacking, 2)}, as happens after an edit; its mean is taken from this corpus, "
            f"and may change with the corpus's mix of classes; {_AGAIN}"
        )
    operands = (call.args[0] for call in calls(rules.terms()) if not call.parameters)
    if unlike := dict.fromkeys(write_value(each) for each in operands if values.references.table_differs(each)):
        yield (
            f"normalizes {some(unlike, 2)} differently from the way it was done in this table; "
            "write the table again with `cuelang measure --cues` and these tuned rules"
        )
    if by_phone := [found[text] for text in _on_own_rows(rules, values) if found[text].reference.phones]:
        yield from _about_phones(by_phone, values, classes)


def _about_phones(found: list[Normalization], values: Values, classes: Words) -> Iterator[str]:
    columns = some(dict.fromkeys(write_value(each.anchor) for each in found))
    listed = {phone for each in found for phone, _ in each.reference.phones}
    if values.references.phone_of_tokens.among(listed).mean() < _MOSTLY:
        yield (
            f"was tuned on the phones {some(sorted(listed), 8)}, but most rows here have other labels. "
            f"So a speaker's mean of {columns} will depend on how often she says each class"
        )
    elif share_of_one_class(values, classes) > _MOSTLY and _phones_tell(values, classes):
        yield (
            f"takes each speaker's mean of {columns} from her other rows, allowing for their phones. Most speakers "
            "here have one class only, so an unusual pronunciation of it cannot be told from an unusual voice"
        )


def _phones_tell(values: Values, classes: Words) -> bool:
    """Whether all the tokens of each phone have one class."""
    pairs = set(zip(values.references.phone_of_tokens.tolist(), classes.tolist(), strict=True))
    return len(pairs) == len({phone for phone, _ in pairs})


def _on_own_rows(rules: RuleSet, values: Values) -> list[str]:
    """The values whose means are taken from the rows of a token table."""
    used = (call for call in calls(rules.terms()) if not call.parameters and values.references.reads_own_rows(call))
    return list(dict.fromkeys(name_of(call.args[0]) for call in used))
