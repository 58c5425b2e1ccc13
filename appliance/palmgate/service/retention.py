"""Erase what has been kept long enough, by steady time, which no clock mistake moves."""

import json
import shutil
from dataclasses import asdict, astuple, dataclass
from datetime import datetime, timedelta
from itertools import accumulate

from pydantic import TypeAdapter
from sqlalchemy import Select, func, or_, select, update

from palmgate.errors import UnconfirmedError
from palmgate.service.log import newest_seq
from palmgate.service.removal import erase
from palmgate.service.site import Site
from palmgate.settings import Settings
from palmgate.store.audit import Event
from palmgate.store.replacing import PREVIOUS_FOLDER
from palmgate.store.tables import EnrolledHand, LogEntry

AGREED_FACT = "agreed retention"
MILESTONES_FACT = "log milestones"
REPLACED_FACT = "replaced states"
MILESTONE_EVERY = timedelta(days=1)
REPLACED_AGE = timedelta(days=30)

# By this steady time, the log had reached this entry. An entry's own time may be a mistake.
Milestone = tuple[datetime, int]
_MILESTONES = TypeAdapter(list[Milestone])
_FIRST_SEEN = TypeAdapter(dict[str, datetime])


@dataclass(frozen=True)
class Limits:
    unused_days: int
    log_days: int
    log_entries: int

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        log = settings.log
        return cls(settings.privacy.purge_unused_days, log.keep_days, log.keep_entries)


def purge(site: Site) -> None:
    """Limits that were lowered in the settings file wait for an admin, if they would erase more."""
    site.clock.save()  # or a power cut could leave it behind the times that are noted here
    limits = Limits.of(site.settings)
    if unagreed_loss(site, site.settings):
        limits = Limits(*map(max, astuple(limits), astuple(_agreed(site))))
    else:
        _agree(site, limits)
    _purge_unused(site, limits)
    _trim_log(site, limits)
    _drop_replaced_states(site)


def unagreed_loss(site: Site, settings: Settings) -> str | None:
    """What these settings would erase now, beyond what the limits last agreed to would."""
    wanted, agreed = Limits.of(settings), _agreed(site)
    if wanted == agreed:
        return None
    people, entries = (
        new - old for new, old in zip(_due(site, wanted), _due(site, agreed), strict=True)
    )
    losses = {f"the hands of {people:,} people": people, f"{entries:,} log entries": entries}
    return " and ".join(loss for loss, count in losses.items() if count > 0) or None


def agree_to_retention(site: Site, settings: Settings, *, confirmed: bool) -> None:
    if not confirmed and (loss := unagreed_loss(site, settings)):
        raise UnconfirmedError(f"these limits erase {loss} at once, which cannot be undone")
    _agree(site, Limits.of(settings))


def confirm_retention(site: Site, confirmed: bool, actor: str) -> str | None:
    """For limits that were lowered in the file. Returns what they erase."""
    loss = unagreed_loss(site, site.settings)
    agree_to_retention(site, site.settings, confirmed=confirmed)
    if loss:
        site.log(site.happening(Event.CHANGED, actor, reason=f"agreed to erase {loss}"))
    purge(site)
    return loss


def _agreed(site: Site) -> Limits:
    saved = site.state.fact(AGREED_FACT)
    return Limits(**json.loads(saved)) if saved else Limits.of(site.settings)


def _agree(site: Site, limits: Limits) -> None:
    site.state.set_fact(AGREED_FACT, json.dumps(asdict(limits)))


def _due(site: Site, limits: Limits) -> tuple[int, int]:
    """How many people's hands, and how many log entries."""
    through = _last_expired_entry(site, limits, _milestones(site))
    with site.state.database.session() as session:
        people = session.scalar(select(func.count()).select_from(_idle(site, limits).subquery()))
        entries = session.scalar(select(func.count()).where(LogEntry.seq <= through))
    return people or 0, entries or 0


def _idle(site: Site, limits: Limits) -> Select[str]:
    since = site.clock.now().steady - timedelta(limits.unused_days)
    is_idle = func.max(EnrolledHand.last_used_at) < since
    return select(EnrolledHand.person_uuid).group_by(EnrolledHand.person_uuid).having(is_idle)


def _purge_unused(site: Site, limits: Limits) -> None:
    now, used_at = site.clock.now().steady, EnrolledHand.last_used_at
    with site.state.database.session() as session:
        # The first release stored wall times, or none.
        unknown = update(EnrolledHand).where(or_(used_at.is_(None), used_at > now))
        session.execute(unknown.values(last_used_at=now))
    while True:  # one at a time, so that the door keeps answering
        with site.state.snapshots.copying, site.turn:
            with site.state.database.session() as session:
                uuid = session.scalar(_idle(site, limits).limit(1))
            if uuid is None:
                return
            erase(site, uuid, Event.PURGED, "door", f"hands unused for {limits.unused_days} days")


def _trim_log(site: Site, limits: Limits) -> None:
    milestones = _milestones(site)
    if last := _last_expired_entry(site, limits, milestones):
        entry = site.happening(Event.PURGED, "door", reason=f"log through entry {last}")
        with site.change(entry) as change:
            site.state.audit.drop_through(change.session, last)
    now, newest = site.clock.now().steady, newest_seq(site)
    kept = [(at, seq) for at, seq in milestones if seq > last]
    if not kept or now - kept[-1][0] >= MILESTONE_EVERY:
        kept.append((now, newest))
    site.state.set_fact(MILESTONES_FACT, _MILESTONES.dump_json(kept).decode())


def _last_expired_entry(site: Site, limits: Limits, milestones: list[Milestone]) -> int:
    since, seq = site.clock.now().steady - timedelta(limits.log_days), LogEntry.seq
    by_age = max((reached for at, reached in milestones if at < since), default=0)
    with site.state.database.session() as session:
        # Counted, since a restore skips numbers.
        by_count = session.scalar(select(seq).order_by(seq.desc()).offset(limits.log_entries))
        return session.scalar(select(func.max(seq)).where(seq <= max(by_age, by_count or 0))) or 0


def _milestones(site: Site) -> list[Milestone]:
    if saved := site.state.fact(MILESTONES_FACT):
        return _MILESTONES.validate_json(saved)
    # A log from before there were any has only its own times. Whichever is latest so far counts.
    first, day = func.min(LogEntry.seq), func.substr(LogEntry.at, 1, len("YYYY-MM-DD"))
    with site.state.database.session() as session:
        days = session.execute(select(first, func.max(LogEntry.at)).group_by(day).order_by(first))
        starts, ends = zip(*rows, strict=True) if (rows := days.all()) else ((), ())
    now = site.clock.now().steady
    latest = (min(at, now) for at in accumulate(ends, max))
    return [(at, following - 1) for at, following in zip(latest, starts[1:], strict=False)]


def _drop_replaced_states(site: Site) -> None:
    now, saved = site.clock.now().steady, site.state.fact(REPLACED_FACT) or "{}"
    known, first_seen = _FIRST_SEEN.validate_json(saved), {}
    for folder in (site.state.folder / PREVIOUS_FOLDER).glob("*/"):
        since = known.get(folder.name, now)
        if now - since > REPLACED_AGE:
            shutil.rmtree(folder)
        else:
            first_seen[folder.name] = since
    if first_seen != known:
        site.state.set_fact(REPLACED_FACT, _FIRST_SEEN.dump_json(first_seen).decode())
