"""Time decisions and enrollments on an open site."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from palmgate.evaluation.bench.filler import CONSENT_TEXT
from palmgate.evaluation.bench.visitors import Visitor
from palmgate.recognition.channels import PALM_FIELDS
from palmgate.recognition.pipeline import acquire
from palmgate.recognition.placements import EnrollmentError, check_placements
from palmgate.recognition.probe import Probe
from palmgate.service.adapting import Match, learn
from palmgate.service.enrollment import Enrollee, enroll
from palmgate.service.recognizing import hands_of, recognize
from palmgate.service.site import Site
from palmgate.vision.arrays import Image
from palmgate.vision.liveness import Exposures, signs_of_life
from palmgate.vision.locator import locate
from palmgate.vision.photo import read_photo
from palmgate.vision.quality import check_quality
from palmgate.vision.retry import UnusableError
from palmgate_hardware.sim.camera import Exhibit

STAGES = ("locate", "quality", "geometry", "line fields", "index", "GLVQ and PBF", "camera marks")
LIVENESS = "liveness"
KNOCK_EVERY_S = 0.01


class Stopwatch:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.decisions: Counter[str] = Counter()

    def enroll(self, visitor: Visitor) -> bool:
        """From decoded frames to the stored hand. False if the photos were refused."""
        frames = [read_photo(file) for file in visitor.enrollment]
        with suppress(UnusableError, EnrollmentError), self._knocking(), self._timing("enroll"):
            placements = [acquire(frame) for frame in frames]
            check_placements(placements, [file.name for file in visitor.enrollment])
            enroll(self._site, Enrollee(visitor.id, CONSENT_TEXT), placements, "bench")
            return True
        return False

    def teach(self, member: Visitor) -> None:
        """On a site in use, most hands have adapted, which costs each decision a little."""
        with suppress(UnusableError), self._site.turn:
            probe = Probe(acquire(read_photo(member.enrollment[0])))
            learn(self._site, Match(hands_of(self._site, member.id)[0], probe, None))

    def visit(self, members: Sequence[Visitor], strangers: Sequence[Visitor], rounds: int) -> None:
        known = cycle([(each.id, file) for each in members for file in each.probes])
        unknown = cycle([file for each in strangers for file in each.probes])
        for (person, file), stranger in islice(zip(known, unknown, strict=False), rounds):
            self._decide("verify", file, person, person)
            self._decide("identify", file, None, person)
            self._decide("stranger", stranger, None, None)
            with suppress(UnusableError):
                self._stages(self._decoded(file), person)

    def check_liveness(self, members: Sequence[Visitor]) -> None:
        """What the lamps add once their three frames are there, on simulated relief."""
        for member in members:
            exhibit, rng = Exhibit(read_photo(member.enrollment[0])), np.random.default_rng(0)
            lightings = (False, False), (True, False), (False, True)
            exposures = Exposures(*(exhibit.seen(lit, 1, rng) for lit in lightings))
            shape = acquire(exhibit.picture).shape
            assert shape
            with self._timing(LIVENESS):
                signs_of_life(exposures, shape)

    def _decide(self, name: str, file: Path, claimed: str | None, truth: str | None) -> None:
        frame, named = self._decoded(file), None
        self._forget(truth)
        with self._timing(name), suppress(UnusableError):
            named = recognize(self._site, Probe(acquire(frame)), claimed)[0].person
        self.decisions["right" if named == truth else "false accepts" if named else "missed"] += 1

    def _stages(self, frame: Image, person: str) -> None:
        gallery, own, stage = self._site.hands.gallery, self._forget(person), iter(STAGES)
        with self._timing(next(stage)):
            hand = locate(frame)
        with self._timing(next(stage)):
            check_quality(hand)
        with self._timing(next(stage)):
            gallery.index.gate_distances(probe := Probe(hand), own)
        with self._timing(next(stage)):
            for channel in PALM_FIELDS:
                probe.field(channel)
        with self._timing(next(stage)):
            keys = gallery.index.shortlist(probe)
        with self._timing(next(stage)):
            no_hands = gallery.no_hands()
            gallery.scores(probe, gallery.contenders(probe, keys, no_hands), no_hands)
        with self._timing(next(stage)):
            gallery.marks_explain(probe, own[0])

    def _forget(self, person: str | None) -> list[str]:
        """On a large site, the model of whoever comes next is seldom in memory."""
        keys = hands_of(self._site, person) if person else []
        for key in keys:
            self._site.hands.forget_model(key)
        return keys

    def _decoded(self, file: Path) -> Image:
        with self._timing("decode"):
            frame = cv2.imread(str(file))
        return read_photo(file) if frame is None else frame  # which says what is wrong with it

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - started)

    @contextmanager
    def _knocking(self) -> Iterator[None]:
        """Meanwhile, time how long the door would wait for its turn."""
        done = threading.Event()

        def knock() -> None:
            while not done.wait(KNOCK_EVERY_S):
                with self._timing("door wait"), self._site.turn:
                    pass

        (knocker := threading.Thread(target=knock)).start()
        try:
            yield
        finally:
            done.set()
            knocker.join()
