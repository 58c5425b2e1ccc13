"""Time placements and enrollments on an open site."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import cv2

from palmgate.evaluation.bench.filler import CONSENT_TEXT
from palmgate.evaluation.bench.rig import CALIBRATION, ReadyCamera, hard_placement
from palmgate.evaluation.bench.visitors import Visitor
from palmgate.recognition.pipeline import acquire
from palmgate.recognition.placements import EnrollmentError, choose_placements
from palmgate.recognition.probe import Probe
from palmgate.service.hands.adapting import Match, learn
from palmgate.service.hands.enrollment import Enrollee, enroll
from palmgate.service.hands.recognizing import hands_of, recognize
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.kiosk.scanner import take_reading
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.vision.arrays import Image
from palmgate.vision.liveness import signs_of_life
from palmgate.vision.locator import locate_in
from palmgate.vision.photo import read_photo
from palmgate.vision.quality import check_quality
from palmgate.vision.retry import UnusableError

STAGES = ("locate", "quality", "liveness", "decision", "log entry")
REPEATS = 12  # of each visit, since simulating its lamps takes far longer than judging it
KNOCK_EVERY_S = 0.01


class Stopwatch:
    def __init__(self, site: Site) -> None:
        site.calibration = CALIBRATION
        site.clock.confirm()
        self._site, self._entrance = site, Entrance(site)
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.processor_seconds: dict[str, list[float]] = defaultdict(list)
        self.decisions: Counter[str] = Counter()

    def enroll(self, visitor: Visitor) -> bool:
        """From decoded frames to the stored hand. False if the photos were refused."""
        frames = [read_photo(file) for file in visitor.enrollment]
        with suppress(UnusableError, EnrollmentError), self._knocking(), self._timing("enroll"):
            placements = [acquire(frame) for frame in frames]
            choice = choose_placements(placements, [file.name for file in visitor.enrollment])
            enroll(self._site, Enrollee(visitor.id, CONSENT_TEXT), choice.kept, "bench")
            return True
        return False

    def teach(self, member: Visitor) -> None:
        """On a site in use, most hands have adapted, which costs each decision a little."""
        with suppress(UnusableError), self._site.decision_lock:
            probe = Probe(acquire(read_photo(member.enrollment[0])))
            learn(self._site, Match(hands_of(self._site, member.id)[0], probe, None))

    def visit(self, members: Sequence[Visitor], strangers: Sequence[Visitor], rounds: int) -> None:
        known = cycle([(each.id, file) for each in members for file in each.probes])
        unknown = cycle([file for each in strangers for file in each.probes])
        visits = islice(zip(known, unknown, strict=False), -(-rounds // REPEATS))
        for (person, file), unknown_file in visits:
            member, stranger = (ReadyCamera.showing(self._decoded(f)) for f in (file, unknown_file))
            hard = member
            with suppress(UnusableError):  # a photo without a hand is hard as it is
                hard = ReadyCamera.showing(hard_placement(member.picture))
            for _ in range(REPEATS):
                self._entrance.present_typed(person, None)
                self._place("verify", member, person)
                self._place("stranger", stranger, None)
                self._place("identify", member, person)
                self._place("hard", hard, person)
                with suppress(UnusableError):
                    self._stages(member, person)
                self._decoded(file)

    def _place(self, name: str, camera: ReadyCamera, truth: str | None) -> None:
        """As the kiosk does it: from the three frames to the relay's order and the log's entry."""
        self._forget(truth)
        with self._timing(name):
            attempt = self._entrance.present_hand(take_reading(self._site, camera))
        self._entrance.cancel()
        named = attempt.person
        self.decisions["right" if named == truth else "false accepts" if named else "missed"] += 1

    def _stages(self, camera: ReadyCamera, person: str) -> None:
        site, exposures, stage = self._site, camera.exposures(), iter(STAGES)
        self._forget(person)
        with self._timing(next(stage)):
            hand = locate_in(exposures)
        with self._timing(next(stage)):
            check_quality(hand)
        assert hand.shape
        with self._timing(next(stage)):
            signs_of_life(exposures, hand.shape)
        with self._timing(next(stage)):
            recognize(site, Probe(hand), None)
        with self._timing(next(stage)):
            site.journal.record(site.journal.entry(Event.DOOR, "bench"))

    def _forget(self, person: str | None) -> None:
        """On a large site, the model of whoever comes next is seldom in memory."""
        for key in hands_of(self._site, person) if person else []:
            self._site.hands.forget_model(key)

    def _decoded(self, file: Path) -> Image:
        with self._timing("decode"):
            frame = cv2.imread(str(file))
        return read_photo(file) if frame is None else frame  # which says what is wrong with it

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        started, used = time.perf_counter(), time.thread_time()
        yield
        self.seconds[name].append(time.perf_counter() - started)
        self.processor_seconds[name].append(time.thread_time() - used)

    @contextmanager
    def _knocking(self) -> Iterator[None]:
        """Meanwhile, time how long the door would wait to decide."""
        done = threading.Event()

        def knock() -> None:
            while not done.wait(KNOCK_EVERY_S):
                with self._timing("door wait"), self._site.decision_lock:
                    pass

        (knocker := threading.Thread(target=knock)).start()
        try:
            yield
        finally:
            done.set()
            knocker.join()
