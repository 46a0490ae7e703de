"""A choice of a corpus's rows, and any measure of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.columns import Words, column_key
from cuelang.corpus.model import NO_BURST, Corpus
from cuelang.errors import Notice
from cuelang.measures import tracks
from cuelang.measures.batch import Manner, are_fricated, manners
from cuelang.measures.cache import Analysis
from cuelang.measures.gather import Gatherer, Request
from cuelang.measures.landmarks import Landmarks, landmarks
from cuelang.measures.marked_formants import early_marks, has_mark
from cuelang.measures.neighbours import Neighbours, is_own
from cuelang.measures.quality import Quality, quality, quality_findings, surveyed_rows, usual_top
from cuelang.measures.query import Band, Query, Segment, SpectralPeaks, ValueSource, When
from cuelang.measures.run import Run
from cuelang.measures.screening import REASONS, Screening, fits, merged, screen
from cuelang.measures.settings import BAND_LIMITS, HIGHEST, SETTINGS, TRUST_LABELS, in_force
from cuelang.measures.spectrum import Held, Spectrum, limits, power
from cuelang.measures.tracks import FrameTrack, even_frames
from cuelang.measures.vocabulary import vocabulary

# Round limits on memory. A spectrum takes a kilobyte, and eight once it is smoothed.
_RESULTS_KEPT = 300_000  # tokens times analyses
_LEAST_KEPT = 24  # analyses, however many tokens there are
_SPECTRA_KEPT = 70_000  # tokens times spectra, with all that is derived from them
_WIDEST = SETTINGS[HIGHEST].high


class Tokens:
    """Some rows of a corpus, which are measured when a value is first asked for.

    Every array has an entry for each row. No value depends on the other rows, the workers or the cache.
    """

    def __init__(
        self, corpus: Corpus, rows: Ints, settings: Mapping[str, float], run: Run, tuned: bool = False
    ) -> None:
        """Spectra end lower than the settings say if the corpus does, unless thresholds were `tuned` on that band."""
        self.corpus, self.rows, self.run = corpus, rows, run
        self.settings = settings  # only what the user set
        self._wanted = in_force(settings) | ({TRUST_LABELS: 1.0} if run.trust_labels else {})
        self._tuned = tuned
        self._spectral_segments: set[str] = set()  # those whose spectra have been asked for
        self._results: dict[Analysis, Floats] = {}
        # A set of times can ask for a thousand spectra of each token. Those are measured a batch at a time.
        self._room = max(_LEAST_KEPT, _RESULTS_KEPT // max(len(rows), 1))  # how many analyses may be held at once
        self._expected: list[Analysis] = []  # those that found no room, in the order in which they will be asked for
        spectra_kept = max(self._room // 8, min(_LEAST_KEPT, _SPECTRA_KEPT // max(len(rows), 1)))
        self._spectrum = lru_cache(spectra_kept)(self._read_spectrum)
        self._values: dict[Query, Floats] = {}
        self.neighbours: Neighbours[Tokens] = Neighbours(self, self.others, run.trust_labels)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def in_force(self) -> Mapping[str, float]:
        """The settings as analyses read them."""
        return self._wanted | {name: min(self._wanted[name], self._reach) for name in BAND_LIMITS}

    @cached_property
    def _reach(self) -> float:
        """How high the corpus's recordings reach."""
        if self._tuned:
            return np.inf
        rows = surveyed_rows(self.corpus)
        if not len(rows):
            return np.inf
        gatherer = Gatherer(self.corpus, {}, replace(self.run, jobs=1, scheduler=None, progress=None))
        (found,) = gatherer.gather([Request(self.corpus, rows, [quality])])
        return max(usual_top(Quality(*found[quality].T).top), SETTINGS[HIGHEST].low)

    @cached_property
    def _gatherer(self) -> Gatherer:
        return Gatherer(self.corpus, self.in_force, self.run)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The `findings`, with each message once."""
        return tuple(merged(self.findings))

    @property
    def findings(self) -> list[Notice]:
        """File by file: what went wrong while measuring, why tokens are set aside, and what a recording lacks."""
        if quality not in self._results:
            return []
        screened = self._screening.findings if fits in self._results else []
        needed = np.zeros(len(self))
        for segment in self._spectral_segments:
            needed = np.maximum(needed, self.band_of(segment).needed)
        found = [*self._gatherer.notices, *screened, *quality_findings(self.corpus, self.rows, self.quality, needed)]
        if not self.run.ignore_marks and self._results.keys() & {tracks.formants, tracks.fine_formants}:
            found += early_marks(self.corpus, self.rows, self.landmarks)
        return found

    @property
    def set_aside(self) -> Words:
        """For each token, why its measures would be false; unknown for a good token."""
        return self._screening.reasons

    @cached_property
    def _screening(self) -> Screening:
        if self.run.trust_labels or not self.corpus.recordings:
            return Screening(Words(np.full(len(self), -1), REASONS), [])

        def fits_of(rows: Ints) -> Floats:
            return self.others(self.corpus, rows).analysed(fits)

        return screen(self.corpus, self.rows, self.analysed(fits), fits_of)

    def prepare(self, queries: Iterable[Query]) -> None:
        """Read the audio once for all that these queries need and the cache lacks."""
        self.prepare_with({self: queries})

    def prepare_with(self, wanted: Mapping["Tokens", Iterable[Query]]) -> None:
        """The same for several choices of rows at once: this one, and any that `others` made."""
        asked: dict[Tokens, list[Query]] = defaultdict(list)
        for chosen, queries in wanted.items():
            for tokens, plain in chosen.neighbours.assign(queries).items():
                asked[tokens] += plain
        self._gather({tokens: tokens._first_needs(queries) for tokens, queries in asked.items()})

    def in_parts(
        self, wanted: Mapping["Tokens", Iterable[Query]], count: int
    ) -> Iterator[tuple["Tokens", Ints, "Tokens"]]:
        """Like `prepare_with`, but a stretch of the corpus at a time, so that its spectra are never all held.

        Yields a choice of rows, some positions in it, and the prepared tokens at those. Read them before going on.
        """
        rows = np.sort(np.concatenate([tokens.rows for tokens in wanted]))
        edges = [*rows[np.arange(count) * len(rows) // count], rows[-1] + 1]  # each part has as many rows
        kept: dict[Tokens, list[tuple[Ints, dict[Analysis, Floats]]]] = defaultdict(list)
        tell = self._gatherer.progress
        shown: set[str] = set()

        def tell_of_whole(before: int, size: int, task: str, done: int, total: int) -> None:
            """Give the progress of a part of `size` tokens as that of all, of which some came `before`."""
            if tell:
                shown.add(task)
                tell(task, before + done * size // max(total, 1), len(self))

        try:
            for low, high in pairwise(edges):
                places = {tokens: np.flatnonzero((tokens.rows >= low) & (tokens.rows < high)) for tokens in wanted}
                parts = {tokens: tokens._part(at) for tokens, at in places.items() if len(at)}
                self._gatherer.progress = partial(tell_of_whole, int((self.rows < low).sum()), len(places[self]))
                self.prepare_with({part: wanted[tokens] for tokens, part in parts.items()})
                for tokens, part in parts.items():
                    yield tokens, places[tokens], part
                    kept[tokens].append((places[tokens], part._release()))
        finally:
            self._gatherer.progress = tell
        for task in tuple(shown):  # the last parts may have come from the cache
            tell_of_whole(0, len(self), task, 1, 1)
        for tokens, pieces in kept.items():
            tokens._keep(pieces)

    def _keep(self, pieces: list[tuple[Ints, dict[Analysis, Floats]]]) -> None:
        """Join the results that all parts have. Each piece is a part's positions in these tokens, and its results."""
        order = np.argsort(np.concatenate([positions for positions, _ in pieces]))
        for analysis in set.intersection(*(set(results) for _, results in pieces)):
            self._results[analysis] = np.concatenate([results[analysis] for _, results in pieces])[order]

    def _part(self, at: Ints) -> "Tokens":
        part = self.others(self.corpus, self.rows[at])
        part._spectral_segments = self._spectral_segments
        part._results = {analysis: values[at] for analysis, values in self._results.items()}
        return part

    def _release(self) -> dict[Analysis, Floats]:
        """Free all results, and give the small ones that are sure to be asked for again."""
        results, self._results = self._results, {}
        self.forget_spectra()
        return {analysis: results[analysis] for analysis in (quality, fits, landmarks) if analysis in results}

    def _first_needs(self, queries: Iterable[Query]) -> list[Analysis]:
        """The analyses that are missing. If there is no room for all, the rest are expected later."""
        needed = list(dict.fromkeys(analysis for query in queries for analysis in _needs(query)))
        self._spectral_segments |= {str(each.arguments[0]) for each in needed if each.function is power.function}
        if len(needed) > self._room:
            self._expected = [analysis for analysis in needed if analysis.arguments]
            needed = [analysis for analysis in needed if not analysis.arguments]
        return self._missing(needed)

    def others(self, corpus: Corpus, rows: Ints) -> "Tokens":
        """Other rows of this corpus, or of a `Focused` copy, which can share a pass over the audio."""
        others = Tokens(corpus, rows, self.settings, self.run, self._tuned)
        if self.corpus.recordings:
            others._reach, others._gatherer = self._reach, self._gatherer
        return others

    def value(self, query: Query, band: Band | None = None) -> Floats:
        """A measure in its own unit, NaN where it is unknown."""
        if not is_own(query):
            return self.neighbours.value(query, band)
        if band is None and query in self._values:
            return self._values[query]
        self.prepare([query])
        measure = vocabulary()[column_key(query.name)]
        with np.errstate(invalid="ignore", divide="ignore"):
            found = measure.function(self, query, band) if measure.band else measure.function(self, query)
            values = np.array(found, float)
        if values.shape != (len(self),):
            raise ValueError(f"the measure '{measure.name}' must give one number for each token")
        values[np.isinf(values)] = np.nan
        if band is None:
            values.flags.writeable = False
            self._values[query] = values
            return values
        # A band above the usual spectrum is measured in a wider one, if any recording reaches so high.
        held = self.band_of(query.segment or (Segment.VOWEL if measure.of_vowel else Segment.PHONE))
        beyond = _beyond(band, held.limit)
        if (beyond & (held.top > held.limit)).any():
            values[beyond] = self._wide.value(query, band)[beyond]
        else:
            values[beyond] = np.nan
        return values

    def peaks(self, query: Query, band: Band | None = None) -> SpectralPeaks:
        """The peaks of each token's spectrum, which reaches as high as `band` needs."""
        if not is_own(query):
            return self.neighbours.peaks(query, band)
        segment = query.segment or Segment.PHONE
        usual = self.spectra(segment, query.when)
        if band is None:
            return usual.peaks
        held = self.band_of(segment)
        needs_wide = _beyond(band, held.limit) & (held.top > held.limit)
        if not needs_wide.any():
            return usual.peaks
        return usual.peaks_with(self._wide.spectra(segment, query.when), needs_wide)

    @cached_property
    def _wide(self) -> "Tokens":
        """The same tokens, with spectra that reach as high as each recording does."""
        wide = Tokens(self.corpus, self.rows, dict(self.settings, **dict.fromkeys(BAND_LIMITS, _WIDEST)), self.run)
        wide.in_force = wide._wanted
        return wide

    def analysed(self, analysis: Analysis) -> Floats:
        """An analysis's result, NaN for the tokens of a file that could not be read."""
        self._analyse([analysis])
        return self._results[analysis]

    def spectra(self, segment: str, when: When = When()) -> Spectrum:
        return self._spectrum(segment, when)

    def forget_spectra(self) -> None:
        """Free what was derived from the spectra. It takes several times their memory, and can be made again."""
        self._spectrum.cache_clear()

    def _read_spectrum(self, segment: str, when: When) -> Spectrum:
        return Spectrum(self.analysed(power.given(segment, when)), self.band_of(segment), self.in_force)

    @cached_property
    def are_stops(self) -> Mask:
        """Which tokens can have a closure and a burst."""
        return np.isin(manners(self.corpus.phone.take(self.rows)), Manner.STOP)

    @cached_property
    def are_fricated(self) -> Mask:
        return are_fricated(self.corpus.phone.take(self.rows))

    @cached_property
    def quality(self) -> Quality:
        """What each token's recording can give."""
        return Quality(*self.analysed(quality).T)

    def band_of(self, segment: str) -> Held:
        limit = limits(self.are_fricated, segment, self.in_force)
        return Held(self.quality.bottom, self.quality.top, limit, np.minimum(limit, self._reach))

    def holds_band(self, segment: str) -> Mask:
        """Whether each token's recording reaches as high as the spectrum of that segment is to."""
        return self.band_of(segment).is_whole

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(*self.analysed(landmarks).T)

    @property
    def _are_heard_stops(self) -> Mask:
        """Where the audio could not be read, nothing was sought, and so a burst is not even `not found`."""
        return self.are_stops & ~np.isnan(self.landmarks.start)

    @cached_property
    def burst_source(self) -> Words:
        """`detected`, `not found`, or the kind of mark that the burst was taken from. Unknown for other phones."""
        mark_source = self.corpus.mark_source.take(self.rows)
        marked = ~np.isnan(self.corpus.burst_mark[self.rows]) | mark_source.among(["unreleased", NO_BURST])
        if self.run.ignore_marks:
            marked[:] = False
        names = (*mark_source.names, ValueSource.DETECTED.value, ValueSource.NOT_FOUND.value)
        detected, not_found = len(names) - 2, len(names) - 1
        codes = np.where(np.isnan(self.landmarks.burst), not_found, detected)
        codes = np.where(marked, mark_source.codes, codes)
        # Going through a list drops the names that no token has, and joins any that occur twice.
        return Words.of(Words(np.where(self._are_heard_stops, codes, -1), names).tolist())

    @cached_property
    def voicing_source(self) -> Words:
        """`marked`, `release` if the labels give it, `detected` or `not found`. Unknown for phones other than stops."""
        corpus, mark = self.corpus, self.corpus.voicing_mark[self.rows]
        marked = ~np.isnan(mark) & (not self.run.ignore_marks)
        at_label = (mark == corpus.start[self.rows]) | (mark == corpus.end[self.rows])
        from_tier = corpus.mark_source.take(self.rows).among(["vot tier", "voicing tier"])
        # A person may also put the voicing at a label's edge, as in a stop that is voiced throughout.
        labels_give_it = bool(corpus.mark_source.among(["release"]).any())
        sources = {
            ValueSource.RELEASE: marked & at_label & ~from_tier & labels_give_it,
            ValueSource.MARKED: marked,
            ValueSource.DETECTED: ~np.isnan(self.landmarks.voicing),
        }
        return _first_source(sources, otherwise=ValueSource.NOT_FOUND, known=self._are_heard_stops)

    @cached_property
    def formant_source(self) -> Words:
        """`marked` if a person gave a formant in the token's vowel, and else `detected`. Unknown without a vowel."""
        start, end = self.landmarks.vowel_start, self.landmarks.vowel_end
        marked = self.has_formant_mark(start, end)
        return _first_source({ValueSource.MARKED: marked}, otherwise=ValueSource.DETECTED, known=~np.isnan(start))

    def has_formant_mark(self, start: Floats, end: Floats) -> Mask:
        return has_mark(self.corpus, self.rows, start, end) & (not self.run.ignore_marks)

    @cached_property
    def formant_tracks(self) -> FrameTrack:
        """F1 to F4 and then their bandwidths, at the frames that serve the transition, the middle and the offset."""
        self._analyse([landmarks, tracks.formants])
        times = tracks.usual_frames(self.landmarks.vowel_start, self.landmarks.vowel_end)
        return FrameTrack(times, self._results[tracks.formants].astype(float))

    @cached_property
    def fine_formant_tracks(self) -> FrameTrack:
        """The same, with a frame every 5 ms."""
        self._analyse([landmarks, tracks.fine_formants])
        times = even_frames(self.landmarks.vowel_start, self.landmarks.vowel_end, fine=True)
        return FrameTrack(times, self._results[tracks.fine_formants])

    def _missing(self, analyses: Iterable[Analysis]) -> list[Analysis]:
        """Those without a result. The checks of the recordings join the first that are, to share their pass."""
        missing = [analysis for analysis in analyses if analysis not in self._results]
        if not missing:
            return []
        checks = [quality] if self.run.trust_labels else [quality, fits]
        missing_checks = [check for check in checks if check not in self._results]
        return list(dict.fromkeys(missing_checks + missing))

    def _analyse(self, analyses: Iterable[Analysis]) -> None:
        self._gather({self: self._missing(analyses)})

    def _gather(self, missing: Mapping["Tokens", list[Analysis]]) -> None:
        requests = {}
        for tokens, analyses in missing.items():
            if analyses and analyses[-1] in tokens._expected:
                tokens._measure_expected(analyses)
            elif analyses:
                requests[tokens] = Request(tokens.corpus, tokens.rows, analyses)
        if requests:
            for tokens, results in zip(requests, self._gatherer.gather(list(requests.values())), strict=True):
                tokens._results |= results

    def _measure_expected(self, missing: list[Analysis]) -> None:
        """Make room for these and the ones that are expected next. They are too many for the cache."""
        first = self._expected.index(missing[-1])
        batch = list(dict.fromkeys(missing + self._expected[first : first + self._room]))
        self._results = {analysis: kept for analysis, kept in self._results.items() if not analysis.arguments}
        uncached = self._gatherer.without_cache()
        self._results |= uncached.gather([Request(self.corpus, self.rows, batch)])[0]


def _first_source(sources: Mapping[ValueSource, Mask], otherwise: ValueSource, known: Mask) -> Words:
    """For each `known` token, the first of the sources that is true of it."""
    codes = np.select(list(sources.values()), list(range(len(sources))), len(sources))
    return Words(np.where(known, codes, -1), tuple(source.value for source in (*sources, otherwise)))


def _beyond(band: Band, limit: Floats) -> Mask:
    """Where a region names frequencies above the end of the usual spectrum."""
    if band.outside:
        return np.zeros(len(limit), bool)
    return ((band.low >= limit) | ((band.high > limit) & np.isfinite(band.high))) & (limit < _WIDEST)


def _needs(query: Query) -> Iterable[Analysis]:
    if query.name == "peak":
        return [power.given(query.segment or Segment.PHONE, query.when)]
    needs = vocabulary()[column_key(query.name)].needs
    return needs(query) if callable(needs) else needs
