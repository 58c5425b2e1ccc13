"""What any method's run on a set produces: every probe against every enrolled hand."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from palmgate.csv_files import write_table
from palmgate.evaluation.protocol import Role, Sample
from palmgate.progress import Progress, map_parallel
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.photo import BAD_PHOTO, PhotoError, read_photo
from palmgate.vision.retry import UnusableError

Acquired = TypeVar("Acquired")
Loader = Callable[[Sample], Image]


@dataclass(frozen=True)
class Failure:
    code: str
    advice: str


def load_photo(sample: Sample) -> Image:
    return read_photo(sample.file)


@dataclass(frozen=True)
class Acquisition(Generic[Acquired]):
    """A set's photos, as far as a method could use them."""

    samples: Sequence[Sample]
    usable: dict[Sample, Acquired]
    unusable: dict[Sample, Failure]

    @classmethod
    def run(
        cls,
        samples: Sequence[Sample],
        acquire: Callable[[Image], Acquired],
        load: Loader,
        progress: Progress,
    ) -> "Acquisition[Acquired]":
        def attempt(sample: Sample) -> Acquired | Failure:
            try:
                return acquire(load(sample))
            except UnusableError as error:
                return Failure(error.reason, error.reason.advice)
            except PhotoError as error:
                return Failure(BAD_PHOTO, error.cause)

        results = dict(
            zip(samples, map_parallel(attempt, samples, progress, "Reading"), strict=True)
        )
        return cls(
            samples,
            {sample: got for sample, got in results.items() if not isinstance(got, Failure)},
            {sample: got for sample, got in results.items() if isinstance(got, Failure)},
        )

    @cached_property
    def probes(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.role is not Role.ENROLL]

    @cached_property
    def enrollments(self) -> dict[str, list[Sample]]:
        by_hand = defaultdict(list)
        for sample in self.samples:
            if sample.role is Role.ENROLL:
                by_hand[sample.hand].append(sample)
        return dict(by_hand)

    def enrollable(self, at_least: int) -> tuple[dict[str, list[Sample]], dict[str, str]]:
        """The usable enrollment photos of the hands that have enough, and why others have not."""
        enrollable, failed = {}, {}
        for hand, samples in self.enrollments.items():
            usable = [sample for sample in samples if sample in self.usable]
            if len(usable) >= at_least:
                enrollable[hand] = usable
            elif bad := [sample for sample in samples if sample in self.unusable]:
                failed[hand] = f"{bad[0].name}: {self.unusable[bad[0]].advice}"
            else:
                failed[hand] = f"it has fewer than {at_least} enrollment photos"
        return enrollable, failed

    def acquired(self, by_hand: dict[str, list[Sample]]) -> dict[str, list[Acquired]]:
        return {hand: [self.usable[each] for each in own] for hand, own in by_hand.items()}

    def matrix(
        self, probes: Sequence[Sample], hands: Sequence[str], scores: Floats, accepted: Floats
    ) -> "Matrix":
        """Spread the results for some probes and hands over all of them."""
        rows = {probe: row for row, probe in enumerate(self.probes)}
        columns = {hand: column for column, hand in enumerate(self.enrollments)}
        whole = Matrix(
            np.full((len(rows), len(columns)), np.nan), np.zeros((len(rows), len(columns)), bool)
        )
        cells = np.ix_([rows[probe] for probe in probes], [columns[hand] for hand in hands])
        whole.scores[cells], whole.accepted[cells] = scores, accepted
        return whole

    def trial(
        self,
        method: str,
        not_enrolled: dict[str, str],
        matrices: dict[str, "Matrix"],
        search: "Search | None" = None,
    ) -> "Trial":
        """The matrix named after the method is its result, and the rest are its parts."""
        parts, hands = dict(matrices), list(self.enrollments)
        result = parts.pop(method)
        return Trial(
            method,
            self.samples,
            self.probes,
            hands,
            self.unusable,
            not_enrolled,
            result,
            parts,
            search,
        )


@dataclass(frozen=True)
class Matrix:
    """A row for each probe and a column for each hand. A missing score is NaN, and a rejection."""

    scores: Floats
    accepted: Floats


@dataclass(frozen=True)
class Search:
    """Whom a search among all hands named for each probe, if anyone."""

    named: list[str | None]
    named_if_unenrolled: list[str | None]


@dataclass(frozen=True)
class GalleryResult:
    part: str
    enrollment_photos: int
    hands: int
    rank_1: float
    eer: float


@dataclass(frozen=True)
class Trial:
    method: str
    samples: Sequence[Sample]
    probes: list[Sample]
    hands: list[str]
    unusable: dict[Sample, Failure]
    not_enrolled: dict[str, str]  # why, by hand
    result: Matrix
    parts: dict[str, Matrix] = field(default_factory=dict)  # stages and variants, by name
    search: Search | None = None
    by_gallery_size: Sequence[GalleryResult] = ()

    @cached_property
    def genuine(self) -> Floats:
        is_own: Floats = np.array([probe.hand for probe in self.probes])[:, None] == self.hands
        return is_own

    def write_scores(self, file: Path) -> None:
        write_table(
            file, ("probe", "hand", "claimed", "score", "accepted"), self._score_rows(), "utf-8"
        )

    def _score_rows(self) -> Iterator[tuple[object, ...]]:
        for probe, scores, accepted in zip(
            self.probes, self.result.scores, self.result.accepted, strict=True
        ):
            for claimed, score, flag in zip(self.hands, scores.tolist(), accepted, strict=True):
                shown = None if np.isnan(score) else round(score, 5)
                yield probe.name, probe.hand, claimed, shown, int(flag)
