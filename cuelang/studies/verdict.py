"""Whether a score is held out, and which score to quote. Every view reads this, and none judges for itself."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from functools import cached_property

from cuelang import __version__
from cuelang.compiler.rules import RuleSet
from cuelang.output.record import TuningRecord
from cuelang.runtime.selection import Sample
from cuelang.studies.fingerprints import Fingerprint, rules_digest, share_a_speaker
from cuelang.studies.tables import Figure, decimal, share_figure
from cuelang.wording import counted


class Standing(StrEnum):
    """What the tokens behind a score were to the rules, in the words that are put beside the score."""

    # The rules were tuned in this run, and again in each fold.
    HELD_OUT = "held out"
    OPTIMISTIC = "held out, but optimistic"
    # The rules were applied as they stand.
    TRAINING = "training"
    PERHAPS_TRAINING = "perhaps training"
    PARTLY_TRAINING = "partly training"
    KNOWN_SPEAKERS = "new tokens, known speakers"
    NEW = "new tokens"
    UNRECORDED = "not known to be held out"

    @property
    def is_cross_validated(self) -> bool:
        return self in (Standing.HELD_OUT, Standing.OPTIMISTIC)

    @property
    def has_training_tokens(self) -> bool:
        return self in (Standing.TRAINING, Standing.PERHAPS_TRAINING, Standing.PARTLY_TRAINING)


class Edits(Enum):
    """Whether the rules still mean what they did when they were tuned."""

    NONE = auto()
    EDITED = auto()
    UNKNOWN = auto()


class Hindsight(StrEnum):
    """A choice that was made with the test tokens in view, which no fold can undo."""

    TUNED_BEFORE = "tuned on them before"
    PERHAPS_TUNED_BEFORE = "perhaps tuned on them before"
    REFINED = "refined on them before"
    STEERED = "steered with them in view"


_CAUTIONS = {
    Standing.OPTIMISTIC: "The test tokens helped to choose the rules, so expect a lower score on new speech.",
    Standing.TRAINING: "The rules were tuned on these same tokens, so expect a lower score on new speech.",
    Standing.PERHAPS_TRAINING: (
        "The rules do not record which tokens they were tuned on. The number of tokens is the same, so it "
        "may have been these."
    ),
    Standing.PARTLY_TRAINING: "The rules were tuned on some of these tokens, so the score may be too good.",
    Standing.KNOWN_SPEAKERS: (
        "Some speakers here have the same names as speakers that the rules were tuned on. If they are the "
        "same people, the score may be too good."
    ),
    Standing.UNRECORDED: (
        "The rules do not record what they were tuned on. If it was on any of these tokens, the score is too good."
    ),
}


@dataclass(frozen=True)
class MainScore:
    """The figure by which rules are judged, with the tokens and the baseline that belong to it."""

    figure: Figure
    tokens: int
    baseline: tuple[str, float] | None  # the most frequent class among those tokens, and its share
    standing: Standing
    tested_on: str  # such as "unseen speakers"

    @property
    def name(self) -> str:
        heading = self.figure.heading or ""
        return f"held-out {heading}" if self.standing.is_cross_validated else heading

    def in_full(self) -> Figure:
        """The figure, saying whether and on whom it is held out."""
        if not self.standing.is_cross_validated:
            return self.figure
        return replace(
            self.figure, heading=self.name, remark="; ".join(filter(None, [self.figure.remark, self.tested_on]))
        )

    @property
    def details(self) -> str:
        return "; ".join(filter(None, [self.tested_on, self.figure.details, counted(self.tokens, "token")]))


@dataclass(frozen=True, eq=False)
class Verdict:
    rules: RuleSet
    standing: Standing  # of the scores of this run
    earlier: TuningRecord | None  # of the tuning that the given rules came from
    split: str = ""  # how the folds of this run kept tokens apart, such as "unseen speakers"
    hindsight: Hindsight | None = None

    @property
    def tested_on(self) -> str:
        if self.hindsight:
            return f"{self.split}, but optimistic: {self.hindsight}"
        return self.split or self.standing.value

    @property
    def as_written(self) -> Standing:
        """The standing of whatever the final rules themselves do on these tokens."""
        return Standing.TRAINING if self.standing.is_cross_validated else self.standing

    @cached_property
    def edits(self) -> Edits:
        if not (self.earlier and self.earlier.digests.rules):
            return Edits.UNKNOWN
        if self.earlier.digests.rules == rules_digest(self.rules.files):
            return Edits.NONE
        # Another release may work out another digest from the same rules.
        return Edits.EDITED if self.earlier.version == __version__ else Edits.UNKNOWN

    @property
    def recorded(self) -> MainScore | None:
        """The held-out score of the earlier tuning, where this run's own is too good and the rules were not edited."""
        record = self.earlier
        is_too_good = self.standing.has_training_tokens or self.standing is Standing.KNOWN_SPEAKERS
        if record is None or not is_too_good or self.edits is Edits.EDITED:
            return None
        if record.accuracy is not None:
            figure = share_figure("accuracy", record.accuracy, "accuracy", record.interval, "")
        elif record.log_likelihood is not None:
            figure = Figure("log_likelihood", record.log_likelihood, "log likelihood", decimal(3))
        else:
            return None
        is_optimistic = any(hindsight in record.held_out for hindsight in Hindsight)
        standing = Standing.OPTIMISTIC if is_optimistic else Standing.HELD_OUT
        return MainScore(figure, record.tokens, record.baseline, standing, record.held_out)

    @property
    def leading(self) -> MainScore | None:
        """The recorded score, if it is to be put before this run's own."""
        return self.recorded if self.standing.has_training_tokens else None

    @property
    def can_be_quoted(self) -> bool:
        """Whether the first score, be it `leading` or this run's own, is a fair test of the rules as they stand."""
        if recorded := self.leading:
            return recorded.standing is Standing.HELD_OUT and self.edits is Edits.NONE
        return self.standing in (Standing.HELD_OUT, Standing.NEW)

    @property
    def caution(self) -> str:
        """Why the scores of this run may be too good. It is empty if they are fair."""
        caution = _CAUTIONS.get(self.standing, "")
        if self.standing.is_cross_validated or not self.earlier:
            return caution
        if self.rules.provenance.lacks_its_record:
            return f"{caution} To find out, put the .record.toml file named in the rules' first line beside the rules."
        if self.standing is Standing.UNRECORDED and self.earlier.digests.are_partial:
            return (
                "The rules were tuned more than once, and record only some of what they were tuned on. "
                "If the rest had any of these tokens, the score is too good."
            )
        return caution

    @property
    def about_edits(self) -> str:
        """Whether the recorded score is still that of these rules, where that is in doubt."""
        if self.standing.has_training_tokens and self.edits is Edits.EDITED:
            return (
                "The rules have been edited since, so the held-out score of their tuning no longer holds. "
                "For a fair score, test them on other speakers, or make the edit in the untuned cues and tune those."
            )
        if self.earlier and self.recorded and self.edits is Edits.UNKNOWN:
            return (
                "The held-out score holds only if the rules have not been edited since. "
                f"That cannot be checked for rules that were tuned by cuelang {self.earlier.version}."
            )
        return ""

    def sentences(self) -> list[str]:
        """All that has to be said beside a score of this run."""
        said = [self.caution]
        if recorded := self.recorded:
            score = recorded.figure
            verb = "they scored" if score.key == "accuracy" else f"their {score.heading} was"
            said.append(f"In the held-out test of their tuning, {verb} {score.text} ({recorded.details}).")
        return list(filter(None, [*said, self.about_edits]))


def verdict_as_written(rules: RuleSet, sample: Sample) -> Verdict:
    """For rules that are applied to the sample as they stand."""
    record = rules.provenance.record
    return Verdict(rules, _standing(record, sample) if record else Standing.UNRECORDED, record)


def verdict_of_folds(rules: RuleSet, split: str, hindsight: Hindsight | None = None) -> Verdict:
    """For rules that were tuned again in each fold."""
    standing = Standing.OPTIMISTIC if hindsight else Standing.HELD_OUT
    return Verdict(rules, standing, rules.provenance.record, split, hindsight)


def hindsight_of(rules: RuleSet, sample: Sample) -> Hindsight | None:
    """For cues that are about to be tuned on the sample. Their thresholds and steering go into every fold."""
    verdict = verdict_as_written(rules, sample)
    if verdict.earlier and verdict.standing in (Standing.UNRECORDED, Standing.PERHAPS_TRAINING):
        return Hindsight.PERHAPS_TUNED_BEFORE
    if verdict.standing.has_training_tokens:
        return Hindsight.REFINED if rules.provenance.was_refined else Hindsight.TUNED_BEFORE
    return Hindsight.STEERED if rules.steering else None


def _standing(record: TuningRecord, sample: Sample) -> Standing:
    known = record.digests
    if not known.corpus:
        return Standing.PERHAPS_TRAINING if record.tokens == len(sample.rows) else Standing.UNRECORDED
    found = Fingerprint(sample)
    if found.all_tokens == known.corpus:
        return Standing.TRAINING
    if found.has_some_of(known.tokens):
        return Standing.PARTLY_TRAINING
    if known.are_partial:
        return Standing.UNRECORDED
    return Standing.KNOWN_SPEAKERS if share_a_speaker(found.speakers, known.speakers) else Standing.NEW
