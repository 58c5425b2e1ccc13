"""Commands that manage people."""

import time
from collections.abc import Iterator
from datetime import date, datetime
from typing import Annotated, Any

import typer

from palmgate.access.changes import membership_text
from palmgate.access.details import MAX_EXTRA_UNLOCK_S, Details
from palmgate.access.rights import BY_DEFAULT
from palmgate.access.validity import Standing, limit_text
from palmgate.cli import prompts
from palmgate.cli.arguments import AsJson, File, PersonId, Yes
from palmgate.cli.commands import lists
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import print_json, print_records
from palmgate.errors import PalmgateError
from palmgate.service.people import passes, people, removal
from palmgate.store.files import write_private
from palmgate.terminal import one_line
from palmgate.vision.side import Side

CARD_PATIENCE_S = 30
people_app = typer.Typer(no_args_is_help=True, help="List and manage people.")
Day = Annotated[
    str | None, typer.Option(metavar="DATE", help="Included, or 'DATE HH:MM'. '' clears it.")
]


GroupDay = Annotated[
    str | None, typer.Option(metavar="DATE", help="Of the groups that are given with it.")
]


@people_app.command("list")
def list_people(context: typer.Context, json: AsJson = False) -> None:
    """List everyone, by ID."""
    with invoked(context).site() as call:
        records = list(people.all_people(lambda after: call(people.people_after, after)))
    print_records(
        records,
        ("ID", "Name", "Hands", "Groups", "From", "Until", "Notes"),
        lambda p: (
            p.id,
            p.name,
            ", ".join(p.hands),
            ", ".join(dict.fromkeys(map(membership_text, p.memberships))),
            *(each and limit_text(each) for each in (p.valid_from, p.valid_until)),
            _notes(p),
        ),
        as_json=json,
    )


@people_app.command("add", help="Add a person without a hand.")
@people_app.command("edit", help="Change a person. What is left out stays as it is.")
def set_person(
    context: typer.Context,
    person_id: PersonId,
    name: Annotated[str | None, typer.Option(help="The name shown at the door.")] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(help="All their groups: repeat it for several. '' is none, and so no door."),
    ] = None,
    add_group: Annotated[list[str] | None, typer.Option(metavar="GROUP")] = None,
    remove_group: Annotated[list[str] | None, typer.Option(metavar="GROUP")] = None,
    group_from: GroupDay = None,
    group_until: GroupDay = None,
    card: Annotated[
        list[str] | None,
        typer.Option(help="All their cards, as printed or FACILITY:NUMBER. '' is none."),
    ] = None,
    add_card: Annotated[list[str] | None, typer.Option(metavar="CARD")] = None,
    remove_card: Annotated[list[str] | None, typer.Option(metavar="CARD")] = None,
    guardian: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who consents for a child.")
    ] = None,
    valid_from: Day = None,
    valid_until: Day = None,
    suspended: Annotated[bool | None, typer.Option("--suspend/--resume")] = None,
    extra_unlock_s: Annotated[
        int | None, typer.Option(min=0, max=MAX_EXTRA_UNLOCK_S, help="More time to get through.")
    ] = None,
    no_hand: Annotated[
        str | None,
        typer.Option(metavar="always|never|DATE", help="Allow entry by card, or by ID and PIN."),
    ] = None,
) -> None:
    given: dict[str, Any] = {
        "name": name,
        "guardian": guardian,
        "cards": card,
        "suspended": suspended,
    }
    given |= {
        "extra_unlock_s": extra_unlock_s,
        "groups": list(filter(None, group)) if group else None,
    }
    given |= {"add_groups": add_group, "remove_groups": remove_group}
    given |= {"add_cards": add_card, "remove_cards": remove_card}
    values = {field: value for field, value in given.items() if value is not None}
    until = {"always": date.max.isoformat(), "never": ""}.get(no_hand or "", no_hand)
    days = {"valid_from": valid_from, "valid_until": valid_until, "no_hand_until": until}
    days |= {"groups_from": group_from, "groups_until": group_until}
    values |= {
        field: (prompts.day if field == "no_hand_until" else prompts.limit)(text) if text else None
        for field, text in days.items()
        if text is not None
    }
    is_new = context.info_name == "add"
    with invoked(context).site(create=is_new) as call:
        had = [] if is_new or not card else call(people.get_person, person_id).cards
        person = call(
            people.add_person if is_new else people.edit_person,
            person_id,
            Details(**values),
            actor(),
        )
    print(f"{'Added' if is_new else 'Saved'} {person_id}.")
    for note in _consequences(
        person, had, names_groups=is_new or bool(group or add_group or remove_group)
    ):
        print(one_line(note))


def _consequences(
    person: people.PersonRecord, had: list[str], *, names_groups: bool
) -> Iterator[str]:
    """What the admin may not have had in mind."""
    yield from (f"The card {card} no longer opens." for card in had if card not in person.cards)
    if not person.memberships:
        yield "They are in no group, so no door opens for them."
    for each in person.memberships if names_groups else ():
        if each.given_by == BY_DEFAULT:
            also = "also " * (len(person.groups) > 1)
            yield f"They are {also}in the default group, {each.group}."


@people_app.command()
def pin(
    context: typer.Context,
    person_id: PersonId,
    duress: Annotated[
        bool, typer.Option("--duress", help="The PIN that also raises an alarm.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove it.")] = False,
) -> None:
    """Set a PIN, from a prompt or PALMGATE_PIN. By itself it does not replace the hand."""
    digits = None if clear else prompts.secret("PIN", "PALMGATE_PIN", is_new=True)
    with invoked(context).site() as call:
        call(people.set_pin, person_id, digits, duress, actor())
    print("Removed." if clear else "Saved.")


@people_app.command()
def card(
    context: typer.Context,
    person_id: PersonId,
    add: Annotated[bool, typer.Option("--add", help="They keep the cards that they have.")] = False,
) -> None:
    """Give a person the next card that is presented to the reader, in place of any other."""
    with invoked(context).site() as call:
        had = call(people.get_person, person_id).cards
        caught, give_up_at = call(people.catch_card), time.monotonic() + CARD_PATIENCE_S
        print("Present the card.")
        while not (caught := caught or call(people.catch_card)):
            if time.monotonic() > give_up_at:
                raise PalmgateError(f"no card was presented within {CARD_PATIENCE_S} s")
            time.sleep(0.2)
        details = Details(add_cards=[caught]) if add else Details(card=caught)
        person = call(people.edit_person, person_id, details, actor())
    print(f"{person_id} has the card {caught}.")
    for note in _consequences(person, had, names_groups=False):
        print(one_line(note))


@people_app.command()
def remove(
    context: typer.Context,
    person_id: PersonId,
    yes: Yes = False,
) -> None:
    """Remove a person and erase their hands."""
    if not yes:
        raise PalmgateError(f"removing {person_id} cannot be undone: confirm with --yes")
    with invoked(context).site() as call:
        is_erased = call(removal.remove_person, person_id, actor())
    later = " Their data is erased once no backup is under way and the disk has room."
    print(f"Removed {person_id}.{'' if is_erased else later}")


@people_app.command()
def rename(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
) -> None:
    """Change a person's ID. Their hands, rights and log entries stay theirs."""
    with invoked(context).site() as call:
        person = call(people.rename_person, old, new, actor())
    print(f"{old} is now {person.id}.")


@people_app.command()
def erase_hands(
    context: typer.Context, person_id: PersonId, side: Side | None = None, yes: Yes = False
) -> None:
    """Erase one hand, or both, and keep the person."""
    if not yes:
        raise PalmgateError(
            f"erasing the hands of {person_id} cannot be undone: confirm with --yes"
        )
    with invoked(context).site() as call:
        sides = call(removal.erase_hands, person_id, side, actor())
    print(f"Erased the {' and the '.join(sides)} hand of {person_id}.")


@people_app.command("pass")
def issue_pass(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    until: Annotated[str, typer.Option(metavar="TIME", help="18:00, a last day, or 'DATE HH:MM'.")],
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="By default, now.")
    ] = None,
    card: Annotated[str | None, typer.Option(help="Instead of a PIN.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Whose doors and hours apply.")] = None,
    door: Annotated[
        list[str] | None, typer.Option(help="That it opens. By default, this kiosk's.")
    ] = None,
    uses: Annotated[
        int | None, typer.Option(min=1, max=passes.MAX_USES, help="How often they may come in.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Give a visitor a pass, with a PIN that needs no ID. A time alone is today's."""
    today = datetime.now(invoked(context).settings.site.time_zone).date()
    first, last = (
        prompts.limit(f"{today} {text}" if prompts.is_time_alone(text) else text)
        if text is not None
        else None
        for text in (start, until)
    )
    assert last
    wanted = passes.WantedPass(
        name=name,
        valid_from=first,
        valid_until=last,
        card=card,
        groups=group or [],
        doors=door or [],
        uses=uses,
    )
    with invoked(context).site(create=True) as call:
        issued = call(passes.issue_pass, wanted, actor())
    if json:
        print_json(issued)
    else:
        means = f"PIN {issued.pin}" if issued.pin else f"Card {issued.person.card}"
        print(f"{issued.person.name} is {issued.person.id} until {limit_text(last)}. {means}")


@people_app.command()
def data(context: typer.Context, person_id: PersonId, file: File) -> None:
    """Write all that is held about a person as a ZIP file."""
    from palmgate.service.people import privacy  # which loads OpenCV

    with invoked(context).site() as call:
        write_private(file, call(privacy.export_person, person_id, actor()))
    print(f"Wrote {file}.")


people_app.command("import")(lists.import_list)
people_app.command("export")(lists.export_list)


def _notes(person: people.PersonRecord) -> str:
    until = "" if person.no_hand_until == date.max else f" until {person.no_hand_until}"
    notes = {
        person.state.replace("_", " "): person.state is not Standing.ACTIVE,
        "visitor": person.is_visitor,
        str(person.role): person.role,
        "PIN": person.has_pin,
        "card" if len(person.cards) == 1 else f"{len(person.cards)} cards": person.cards,
        "no group": not person.memberships,
        f"used {person.used} of {person.uses} times": person.uses,
        f"no hand needed{until}": person.no_hand_until,
        f"+{person.extra_unlock_s:g} s": person.extra_unlock_s,
    }
    return ", ".join(note for note, applies in notes.items() if applies)
