"""Who may sign in, and the rule that a site is never left without an admin."""

from collections.abc import Iterator
from contextlib import contextmanager

from palmgate.access.people import PersonError
from palmgate.access.validity import Standing, standing
from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.store.holds import Held
from palmgate.store.records import Records
from palmgate.store.schema import Person

LAST_ADMIN = say("last_admin", "that is the last admin without a last day: make another one first")


def may_sign_in(site: Site, person: Person) -> bool:
    local = site.local_time()
    state = standing(bool(person.suspensions), person.valid_from, person.valid_until, local)
    holds = site.state.holds
    is_held = holds.bars(person.uuid) or holds.has(Held.DEMOTION, person.uuid)
    has_role = person.role is not None and person.password_hash is not None
    return has_role and state is Standing.ACTIVE and not is_held


def needed_admins(site: Site, records: Records) -> list[Person]:
    """The admins of whom one must remain: those without a last day or, failing them, all."""
    active = [each for each in records.admins() if may_sign_in(site, each)]
    return [each for each in active if each.valid_until is None] or active


def refuse_last_admin(site: Site, records: Records, *leaving: Person) -> None:
    needed = needed_admins(site, records)
    if needed and all(admin in leaving for admin in needed):
        raise PersonError(LAST_ADMIN)


@contextmanager
def keeping_an_admin(site: Site, records: Records) -> Iterator[None]:
    before = needed_admins(site, records)
    had_lasting = any(admin.valid_until is None for admin in before)
    yield
    after = needed_admins(site, records)
    if (before and not after) or (had_lasting and after[0].valid_until is not None):
        raise PersonError(LAST_ADMIN)
