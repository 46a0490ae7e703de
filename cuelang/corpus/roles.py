"""Which tiers hold the phones, the words and the marks, and whose they are."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cuelang.corpus.parts import marks_from, phones_from, stop_in, vots_between, words_of
from cuelang.corpus.phonesets.sets import not_a_phone
from cuelang.corpus.tiers import FormatError, NotAlignedError, Tier, TierRole, same_speaker
from cuelang.text import folded

COPY = "phones (copy)"  # shown beside detected marks, and never measured from
WRITTEN = "as written"  # the tier that says which stop each of the written points belongs to
TO_CODE = "to code"  # the tier that shows a sample's tokens
PREDICTIONS = ("class", "predicted", "wrong", "reasons")  # the tiers that `classify` writes
FORMANTS = (TierRole.F1, TierRole.F2, TierRole.F3, TierRole.F4)  # also the names of the tiers that correct them

# Each role's names. A pattern's place in its list is the tier's rank, and the lowest rank gets the role.
_TIER_NAMES = {
    TierRole.COPY: [re.escape(COPY)],
    TierRole.VOT: ["vots?"],
    TierRole.WORDS: [
        "words?|ort-mau|tokensalign",
        "ort|mots?|w[oö]rt(er)?|palabras?|tokens?",
        r"(.*[\W_])?words?([\W_].*)?",
    ],
    TierRole.PHONES: [
        "phones?|phonalign|mau|phonetic|phn",
        "phon[eè]mes?|phonemic|phon|segments?|segs?|fonemas?|laute",
        r"(.*[\W_])?(phon(e|eme)?s?|segments?)([\W\d_].*)?",
    ],
}
BY_CONTENT = len(_TIER_NAMES[TierRole.PHONES])  # the rank of a phone tier whose name says nothing
_EMPTY = 10  # added to the rank of a tier without labels, which puts it behind any that has some
_WANTED = -_EMPTY  # the rank of the tier that the user named
_OVERLAP = 0.02  # in seconds: what two tiers may share of a stretch, as boundaries set by hand seldom meet exactly
_MOST_TIERS_LISTED = 20  # in a message


class TierName(NamedTuple):
    speaker: str | None
    bare: str  # the rest of the name


class TierKey(NamedTuple):
    """What the same tier has in common in all files and for all speakers."""

    name: str  # without its speaker, in lower case
    has_points: bool


class RankedRole(NamedTuple):
    role: TierRole
    rank: int = 0  # among the tiers that could have it; the lowest wins


A_COLUMN = RankedRole(TierRole.COLUMN)


@dataclass
class SpeakerTiers:
    """One speaker's tiers in one file."""

    speaker: str | None
    tiers: dict[TierRole, Tier] = field(default_factory=dict)  # for the roles that only one tier can have
    parts: list[Tier] = field(default_factory=list)
    columns: list[Tier] = field(default_factory=list)
    marked_as: TierRole | None = None  # the role of the marks that its phones were made from


@lru_cache(maxsize=1024)
def role_by_name(name: str) -> RankedRole:
    key = name.strip().casefold()[:200]  # the patterns would take long on a damaged file's endless name
    for role, patterns in _TIER_NAMES.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, key):
                return RankedRole(role, rank)
    if "vot" in words_of(name) or re.fullmatch("(auto|manual|hand|dr)vots?|vot(manual|hand)", key):
        is_automatic = re.search("auto|pred|dr.?vot", key)  # a person's VOTs come before a program's
        return RankedRole(TierRole.VOT, 2 if is_automatic else 1)
    return A_COLUMN


@lru_cache(maxsize=1024)
def split_name(name: str) -> TierName:
    """The speaker and the rest, in `A - phones`, `phones - A` and ELAN's `phones@A`."""
    if " - " in name:
        speaker, _, bare = name.rpartition(" - ")
        first, _, others = name.partition(" - ")
        if role_by_name(first) != A_COLUMN and role_by_name(bare) == A_COLUMN:
            speaker, bare = others, first
        return TierName(speaker.strip(), bare.strip())
    bare, _, speaker = name.partition("@")
    return TierName(speaker.strip() or None, bare.strip())


def speaker_key(name: str | None) -> str | None:
    """What the tiers `ANN - phones` and `ann - words` share."""
    return name and folded(name)


def without_codes(tiers: list[Tier]) -> tuple[list[Tier], list[Tier]]:
    """A file's other tiers, and its codes. In a sample, an interval tier holds codes even if they look like phones."""
    names = [key_of(tier).name for tier in tiers]
    if TO_CODE not in names or COPY not in names:
        return tiers, []
    others, codes = [], []
    for tier, name in zip(tiers, names, strict=True):
        if name == COPY or tier.ends is None:
            others.append(tier)
        elif name != TO_CODE:
            codes.append(tier)
    return others, codes


def is_for(tier: Tier, speaker: str | None) -> bool:
    """Whether a tier's name gives it to this speaker, or to nobody in particular."""
    return speaker_key(split_name(tier.name).speaker) in (None, speaker_key(speaker))


def key_of(tier: Tier) -> TierKey:
    return _key(tier.name, tier.ends is None)


@lru_cache(maxsize=1024)
def _key(name: str, has_points: bool) -> TierKey:
    return TierKey(split_name(name).bare.casefold(), has_points)


@dataclass(frozen=True)
class TierPlan:
    """The role of each tier in one corpus."""

    roles: dict[TierKey, RankedRole]
    wanted: str | None  # the phone tier's name or number, if the user gave one
    has_releases: bool  # whether some tier of parts marks them
    lacks_stops: bool  # whether the phone tiers have none, so that the marks must give them
    remarks: dict[TierKey, str]  # why a tier is the phone tier, where its name does not say

    def role_of(self, tier: Tier, number: int) -> RankedRole:
        """The role of a file's `number`th tier, counted from 1. What the user named overrides the plan."""
        planned = self.roles.get(key_of(tier), A_COLUMN)
        if self.wanted is None or planned.role is TierRole.COPY:
            return planned
        if _is_wanted(tier, number, self.wanted):
            is_marks = planned.role in (TierRole.VOT, TierRole.PARTS)  # these will stand for the phones
            return RankedRole(planned.role if is_marks else TierRole.PHONES, _WANTED)
        return RankedRole(TierRole.COLUMN, planned.rank) if planned.role is TierRole.PHONES else planned


class _Contender(NamedTuple):
    rank: int
    number: int  # in its file, from 1
    tier: Tier


def tiers_by_speaker(tiers: list[Tier], plan: TierPlan, warnings: list[str]) -> list[SpeakerTiers]:
    """Give one file's tiers the roles that they have in its corpus."""
    contenders: dict[tuple[str | None, TierRole], list[_Contender]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for number, tier in enumerate(tiers, 1):
        name = tier.speaker or split_name(tier.name).speaker
        speaker = name and same_speaker(name, spellings)
        role, rank = plan.role_of(tier, number)
        contenders[speaker, role].append(_Contender(rank if any(tier.labels) else rank + _EMPTY, number, tier))

    by_speaker: dict[str | None, SpeakerTiers] = {}
    for (speaker, role), found in contenders.items():
        if speaker not in by_speaker:
            by_speaker[speaker] = SpeakerTiers(speaker)
        own = by_speaker[speaker]
        if role is TierRole.COLUMN:
            own.columns += [each.tier for each in found]
        elif role is TierRole.PARTS:
            own.parts += [each.tier for each in found]
        else:
            _give_role(own, role, sorted(found), plan, warnings)
    return list(by_speaker.values())


def _give_role(
    own: SpeakerTiers, role: TierRole, ranked: list[_Contender], plan: TierPlan, warnings: list[str]
) -> None:
    """The first tier gets the role, and those of a worse rank become columns. A tie is told of."""
    best, *others = ranked
    winner, is_phones = best.tier, role is TierRole.PHONES
    if is_phones and winner.fault:
        raise FormatError(winner.fault)
    if is_phones and key_of(winner) in plan.remarks:
        warnings.append(plan.remarks[key_of(winner)])
    for other in others:
        both = f"tiers {best.number} ('{best.tier.name}') and {other.number} ('{other.tier.name}')"
        if other.rank > best.rank:
            own.columns.append(other.tier)
        elif is_phones and best.rank == BY_CONTENT and (joined := joined_tiers(winner, other.tier)):
            winner = joined  # the consonants have one tier, and the vowels another
        elif is_phones and other.tier != best.tier:
            raise FormatError(f"{both} both hold phones: say which with --tier NUMBER")
        else:
            warnings.append(f"{both} both hold {role}; tier {best.number} is used")
    if winner.has_labels or not is_phones:
        own.tiers[role] = winner


def joined_tiers(one: Tier, other: Tier) -> Tier | None:
    """The labelled intervals of both as one tier, unless they label the same stretches."""
    both = (*one.intervals(), *other.intervals())
    intervals = sorted((start, end, label) for start, end, label in both if not not_a_phone(label))
    if any(end > next_start + _OVERLAP for (_, end, _), (next_start, _, _) in pairwise(intervals)):
        return None
    limits = [*(start for start, _, _ in intervals[1:]), math.inf]
    trimmed = ((start, min(end, limit), label) for (start, end, label), limit in zip(intervals, limits, strict=False))
    return Tier.of_intervals(f"{one.name} + {other.name}", trimmed)


def joined_codes(one: Tier, other: Tier) -> Tier | None:
    """The codes of both as one tier, unless they give a stretch different ones."""
    both = sorted(interval for tier in (one, other) for interval in tier.intervals() if interval[2].strip())
    for (_, end, code), (next_start, _, next_code) in pairwise(both):
        if end > next_start + _OVERLAP and code != next_code:
            return None
    return Tier.of_intervals(one.name, both)


def _is_wanted(tier: Tier, number: int, wanted: str) -> bool:
    names = str(number), tier.name.strip().casefold(), key_of(tier).name
    return tier.ends is not None and wanted.strip().casefold() in names


def take_marks_for_phones(own: SpeakerTiers, all_tiers: list[Tier], plan: TierPlan) -> None:
    """Where no tier labels the stops, a tier of their parts or of VOTs stands for them."""
    vowels = own.tiers.get(TierRole.PHONES)  # having no stops, a phone tier is there for the vowels
    vots = [own.tiers[TierRole.VOT]] if TierRole.VOT in own.tiers else []
    for role, marks in ((TierRole.PARTS, own.parts), (TierRole.VOT, vots)):
        numbered = [(tier, n) for n, tier in enumerate(all_tiers, 1) if tier.ends and any(tier is m for m in marks)]
        if not vowels and plan.wanted is not None:  # only the tier that the user named may then stand for phones
            numbered = [(tier, number) for tier, number in numbered if _is_wanted(tier, number, plan.wanted)]
        if not numbered:
            continue
        stops = phones_from(marks, role)
        if not vowels and stops.labels:
            own.tiers[TierRole.PHONES], own.marked_as = replace(stops, name=""), role
            return
        # Beside vowels, only a stop or a part's word shows that a label is a mark's, so other VOTs are called `vot`.
        labels = [label if role is TierRole.PARTS or stop_in(label) else "vot" for label in stops.labels]
        if vowels and (both := joined_tiers(vowels, replace(stops, labels=labels))) and both.labels:
            own.tiers[TierRole.PHONES], own.marked_as = replace(both, name=vowels.name), TierRole.PARTS
            return


def take_points_for_phones(own: SpeakerTiers, plan: TierPlan, warnings: list[str]) -> None:
    """Where there are only points, each burst and its voicing onset stand for a stop, as a VOT would."""
    tiers = marks_from(own.parts, plan.has_releases) | own.tiers
    bursts, voicings = tiers.get(TierRole.BURST), tiers.get(TierRole.VOICING)
    if plan.wanted is not None or TierRole.PHONES in tiers or TierRole.COPY in tiers or not (bursts and voicings):
        return
    stops = vots_between(bursts, voicings)
    if stops.labels:
        own.tiers[TierRole.PHONES], own.marked_as = stops, TierRole.VOT
    if len(stops.labels) < len(bursts.labels):
        warnings.append(
            "some bursts are left out: without a phone tier, a burst is a token only if its voicing onset is marked too"
        )


def no_phone_tier(tiers: list[Tier], wanted: str | None) -> NotAlignedError:
    listed = []
    for number, tier in enumerate(tiers[:_MOST_TIERS_LISTED], 1):
        note = "" if tier.ends is None or tier.has_labels else " (empty)"
        listed.append(f"{number} '{tier.name[:40]}'{note}")
    names = ", ".join(listed) or "none"
    lacking = "no phone tier" if wanted is None else f"no interval tier '{wanted}'"
    return NotAlignedError(f"{lacking} (tiers found: {names})", "; align it first, or name the tier with --tier")
