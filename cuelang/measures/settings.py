"""The analysis settings that `set` can change. The manual lists them from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from cuelang.corpus.model import CEILINGS
from cuelang.errors import CuelangError, suggestion


class Taper(StrEnum):
    """The values of the setting `spectrum`."""

    HANN = "hann"
    MULTITAPER = "multitaper"
    RECTANGULAR = "rectangular"


@dataclass(frozen=True)
class Setting:
    unit: str  # a base unit's name
    default: float | None  # None is fitted from the data
    low: float
    high: float
    meaning: str
    words: tuple[str, ...] = ()  # if the setting is one of these words, its number is that word's index

    @classmethod
    def among(cls, words: tuple[str, ...], meaning: str) -> "Setting":
        """The first word is the default."""
        return cls("", 0, 0, len(words) - 1, meaning, words)

    @property
    def allowed(self) -> str:
        if self.words:
            return " or ".join(self.words)
        return f"a number from {self.low:g} to {self.high:g} {self.unit}"

    def number(self, value: float | str) -> float | None:
        """The value as analyses read it, or None if it is not allowed."""
        if isinstance(value, str):
            return float(self.words.index(value.lower())) if value.lower() in self.words else None
        fits = value in range(len(self.words)) if self.words else self.low <= value <= self.high
        return float(value) if fits else None


HIGHEST = "highest frequency"
HIGHEST_OF_FRICATIVES = "highest fricative frequency"
BAND_LIMITS = (HIGHEST, HIGHEST_OF_FRICATIVES)
SETTINGS: Mapping[str, Setting] = {
    "burst window": Setting("ms", 15, 2, 100, "How much sound, from the release on, goes into a burst's spectrum."),
    "window": Setting(
        "ms", 20, 2, 500, "How much sound is measured when a cue names a moment but no length: `phone centroid onset`."
    ),
    "spectrum": Setting.among(
        tuple(taper.value for taper in Taper),
        "How spectra are made. `hann` uses Hann windows. `multitaper` averages seven Slepian tapers, which gives a "
        "steadier spectrum of noise but blurs it: by 200 Hz to each side, for 20 ms of sound. `rectangular` takes "
        "the whole stretch at once without tapering it, as Praat does.",
    ),
    "pre-emphasis": Setting(
        "Hz", 2000, 0, 8000, "Above this frequency, spectra are raised by 6 dB per octave. 0 Hz turns pre-emphasis off."
    ),
    "smoothing": Setting(
        "Hz", 400, 0, 2000, "How much spectra are smoothed: the width of the Gaussian kernel at half its height."
    ),
    "lowest frequency": Setting("Hz", 200, 0, 3000, "Spectra leave out what lies below this. `level` does not."),
    HIGHEST: Setting("Hz", 8000, 3500, 24000, "Spectra end here, or lower if the corpus's recordings do."),
    HIGHEST_OF_FRICATIVES: Setting(
        "Hz",
        16000,
        3500,
        24000,
        "The spectra of fricatives and affricates end here. If you set only `highest frequency`, they end there too.",
    ),
    "near width": Setting("Hz", 600, 1, 5000, "How far `near F2` reaches to each side, if the cue has no `within`."),
    "formant ceiling": Setting("Hz", None, *CEILINGS, "As in Praat, the frequency below which five formants lie."),
    "transition": Setting("ms", 30, 10, 200, "How much of the vowel's start gives a formant's `slope` and `locus`."),
    "pitch floor": Setting("Hz", None, 40, 250, "The lowest f0 to look for. If you set it, it holds for creak too."),
    "pitch ceiling": Setting("Hz", None, 260, 900, "The highest f0 to look for."),
}
PITCH_RANGE = ("pitch floor", "pitch ceiling")
TRUST_LABELS = "trust labels"  # `Run.trust_labels`, which analyses read, and are cached by, like a setting


def in_force(chosen: Mapping[str, float | str]) -> dict[str, float]:
    """The defaults, overridden by what the user set. A setting left to be fitted is absent."""
    values = {name: float(setting.default) for name, setting in SETTINGS.items() if setting.default is not None}
    for name, value in chosen.items():
        if name not in SETTINGS:
            raise CuelangError(f"there is no setting '{name}'; {suggestion(name, SETTINGS)}")
        number = SETTINGS[name].number(value)
        if number is None:
            raise CuelangError(f"'{name}' must be {SETTINGS[name].allowed}")
        values[name] = number
    if HIGHEST in chosen and HIGHEST_OF_FRICATIVES not in chosen:
        values[HIGHEST_OF_FRICATIVES] = values[HIGHEST]
    return values
