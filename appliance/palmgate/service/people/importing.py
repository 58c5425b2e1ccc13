"""Bring a source's people into line with its member list, all or nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import PlainSerializer

from palmgate.access.comparing import group_subject
from palmgate.access.rights import BY_ADMIN, list_giver
from palmgate.courtesy import Bulky, collector_paused, discard, giving_way
from palmgate.csv_files import TableError
from palmgate.dates import DateOrder
from palmgate.decoding import DecodingError
from palmgate.errors import UnconfirmedError
from palmgate.phrases import joined, say, translated
from palmgate.service.lists import questions, sources
from palmgate.service.lists.member_list import Member, MemberList
from palmgate.service.lists.plan import LeftAlone, Plan, Reach
from palmgate.service.lists.preview import PersonChange, preview
from palmgate.service.lists.questions import Answers, Column, Question, UnsettledError
from palmgate.service.lists.sweeping import sweeping_effects
from palmgate.service.lists.updating import Consent, HeldBack, Updater
from palmgate.service.lists.vocabulary import Field, Status
from palmgate.service.people.admins import needed_admins
from palmgate.service.people.groups import Groups
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.site import Site
from palmgate.store.audit import Event, Happening
from palmgate.store.facts import LIST_SOURCES
from palmgate.store.records import Records
from palmgate.store.roster import LISTED, PersonRow

_ADDED = say("added_by_import", "added by import")
_NOT_LISTED = say("not_listed", "suspended: not on the imported list")


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    suspend_missing: bool = False
    confirmed: bool = False
    run_by: str | None = None  # the admin's ID
    may_change_staff: bool = True
    source: str | None = None
    take_over: bool = False  # other sources' people
    dates: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None
    mapping: list[str] = field(default_factory=list)  # each FIELD=COLUMN
    statuses: list[str] = field(default_factory=list)  # each WORD=active or WORD=suspended
    group: str | None = None  # for the new people of a list that has no such column
    give_back: bool = False  # what an admin has taken away

    def answers(self) -> Answers:
        return Answers(
            questions.parse_encoding(self.encoding),
            self.sheet,
            self.dates,
            questions.parse_columns(self.mapping),
            questions.parse_statuses(self.statuses),
            self.group,
        )


@dataclass(frozen=True)
class ImportResult:
    added: list[str]
    added_names: list[str]
    updated: dict[str, list[str]]
    suspended: list[str]  # for not being on the list
    spared: list[str]  # admins whom the list would have shut out
    adopted: list[str]  # whom the source manages from now on
    left_alone: list[LeftAlone]
    held_back: list[HeldBack]
    without_group: list[str]  # listed people whom no door admits for that
    unchanged: int
    new_groups: list[str]
    changes: Annotated[list[PersonChange], PlainSerializer(giving_way, Iterable[PersonChange])]
    sweeping: str | None  # why it needs confirming
    sweeping_message: str | None  # the same in the site's language


@dataclass(frozen=True)
class Refusal:
    """Why a list was refused, with the same keys as the API's errors."""

    error: str
    code: str
    message: str
    field: str | None


@dataclass(frozen=True)
class Imported(Bulky):
    """An import's result or refusal. A refusal is not raised, since it comes with the columns."""

    source: str
    columns: list[Column]
    ignored_columns: list[str]
    result: ImportResult | None = None
    refusal: Refusal | None = None
    question: Question | None = None  # whose answer lifts the refusal

    def discard(self) -> None:
        if result := self.result:
            discard(result.changes, result.updated, result.added, result.added_names)


@dataclass(frozen=True)
class SourceRecord:
    name: str
    people: int


@at_the_hub
@collector_paused()
def import_file(site: Site, data: bytes, file: str, options: ImportOptions, actor: str) -> Imported:
    source = sources.clean_source(options.source or sources.DEFAULT_SOURCE)
    given, earlier = options.answers(), sources.remembered(site.state, source)
    columns: list[Column] = []
    try:
        listed = MemberList(data, file, given, earlier, site.local_time().date())
        columns = listed.columns
        result = _import(site, listed, source, options, actor)
    except (TableError, DecodingError) as error:
        message = translated(error.message, site.settings.site.language)
        refusal = Refusal(error.message, error.code, message, error.field)
        question = error.question if isinstance(error, UnsettledError) else None
        return Imported(source, columns, [], None, refusal, question)
    unused = (each for each in columns if each.field in (None, Field.IGNORE))
    return Imported(source, columns, [each.name for each in unused if not each.is_blank], result)


@at_the_hub
def list_sources(site: Site) -> list[SourceRecord]:
    sizes = dict.fromkeys(site.state.facts.get(LIST_SOURCES) or (), 0)
    sizes |= site.state.roster.count_by_source()
    return [SourceRecord(name, sizes[name]) for name in sorted(sizes)]


def _import(
    site: Site, listed: MemberList, source: str, options: ImportOptions, actor: str
) -> ImportResult:
    """Plan and store the import. The door goes by the old list until all of it is stored."""
    state, members = site.state, listed.members(site.settings.site.time_zone)
    reach = Reach(source, options.take_over, options.may_change_staff, not options.source)
    with site.administering(), state.database.held_for_long():
        site.journal.flush()
        # Planning makes the list's groups, so that it finds every error, and then drops them.
        with state.rehearsal() as records:
            before = {person.id: person for person in state.roster.everyone()}
            protected = _protected_admins(site, records, members, reach, before, options)
            updater = Updater(state.ledger, Consent(options.confirmed, options.give_back), actor)
            plan = Plan(site, Groups(records), updater, before, reach, protected)
            if options.group:
                Groups(records).find(options.group)
            plan.apply(listed, members)
            if options.suspend_missing:
                plan.suspend_missing()
            sweeping = sweeping_effects(plan.managed(), plan.changes, site.local_time())
        if sweeping and (count := sum(each.needs == "yes" for each in updater.held_back)):
            also = say("sweep_held", "a yes also clears or widens dates: {count}", count=count)
            sweeping = joined([sweeping, also])
        result = _result(site, plan, updater.held_back, sweeping)
        if sweeping and not (options.confirmed or options.dry_run):
            raise UnconfirmedError(
                say("list_sweeping", "nothing was imported, because {why}", why=sweeping)
            )
        if not options.dry_run:
            entries = _log_entries(site, plan, result, len(members), source, actor)
            is_an_edit = reach.is_export and any(member.managed_by for member in members)
            _store(
                site, plan, listed, source, BY_ADMIN if is_an_edit else list_giver(source), entries
            )
    discard(members, plan.changes, plan.added, plan.changed, before)
    return result


def _store(
    site: Site, plan: Plan, listed: MemberList, source: str, by: str, entries: list[Happening]
) -> None:
    state = site.state
    # Not the journal's transaction: that first stores held suspensions, which the plan would undo.
    with state.database.large_change(), state.change(*entries) as change:
        groups, change.by = Groups(change), by
        for name in plan.new_groups:
            change.name(group_subject(groups.add(name).name))
        for person in giving_way(plan.added):
            change.name(person.uuid)
        for person in giving_way(plan.changed.values()):  # the plan has held back the rest
            change.name(person.uuid, *LISTED)
        state.roster.store(plan.added, plan.changes)
        sources.remember(state.facts, source, listed.answers)
        site.clock.save()
    discard(change.happenings, entries)


def _protected_admins(
    site: Site,
    records: Records,
    members: Sequence[Member],
    reach: Reach,
    before: dict[str, PersonRow],
    options: ImportOptions,
) -> set[str]:
    """The admins whom the import may not shut out: whoever runs it, and the last one."""
    needed = sorted(admin.id for admin in needed_admins(site, records))
    rows = {member.id: member for member in members if member.id in needed}

    def stays(admin: str) -> bool:
        if not (row := rows.get(admin)):
            return not (options.suspend_missing and reach.owns(before[admin]))
        return not (row.valid_from or row.valid_until or row.status is Status.SUSPENDED)

    protected = {options.run_by} if options.run_by else set()
    if not any(admin in protected or stays(admin) for admin in needed):
        protected.update(needed[:1])
    return protected


def _result(
    site: Site, plan: Plan, held_back: list[HeldBack], sweeping: str | None
) -> ImportResult:
    language = site.settings.site.language
    return ImportResult(
        added=[person.id for person in plan.added],
        added_names=[person.name for person in plan.added],
        updated=plan.updated,
        suspended=plan.suspended,
        spared=plan.spared,
        adopted=plan.adopted,
        left_alone=plan.left_alone,
        held_back=[replace(each, why=translated(each.why, language)) for each in held_back],
        without_group=plan.without_group,
        unchanged=plan.unchanged,
        new_groups=plan.new_groups,
        changes=preview(plan.added, plan.changes),
        sweeping=sweeping,
        sweeping_message=sweeping and translated(sweeping, language),
    )


def _log_entries(
    site: Site, plan: Plan, result: ImportResult, count: int, source: str, actor: str
) -> list[Happening]:
    reasons = dict(plan.updated)
    for person_id in giving_way(plan.adopted):
        manager = plan.changed[person_id].source or "-"
        adoption = say("source_adopted", "managed by the source {source}", source=manager)
        reasons[person_id] = [*reasons.get(person_id, ()), adoption]
    reasons |= {person_id: [_NOT_LISTED] for person_id in plan.suspended}
    whole = say(
        "list_imported", "list of {count} people imported from {source}", count=count, source=source
    )
    if result.held_back:
        held = say("list_held_back", "changes held back: {count}", count=len(result.held_back))
        whole = joined([whole, held])
    now = site.clock.now()

    def about(person: PersonRow, reason: str) -> Happening:
        return Happening(
            now.wall, Event.CHANGED, actor, person.id, reason, None, now.trusted, person.uuid
        )

    return [
        site.journal.entry(Event.CHANGED, actor, reason=whole),
        *(about(person, _ADDED) for person in giving_way(plan.added)),
        *(about(plan.changed[each], joined(why)) for each, why in giving_way(reasons.items())),
    ]
