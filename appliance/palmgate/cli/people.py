"""Commands that enroll and manage people."""

from pathlib import Path
from typing import Annotated

import typer

from palmgate.access.people import clean_id, clean_name
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import print_json, print_table, progress_bar
from palmgate.cli.photos import AsJson, PersonId, Photos
from palmgate.errors import PalmgateError
from palmgate.recognition.pipeline import acquire
from palmgate.recognition.placements import EnrollmentError, check_count, check_placements
from palmgate.service import enrollment, people
from palmgate.vision.photo import read_photo
from palmgate.vision.retry import UnusableError

app = typer.Typer(no_args_is_help=True, help="List and manage people.")


def enroll(
    context: typer.Context,
    person_id: PersonId,
    photos: Photos,
    consent: Annotated[
        bool, typer.Option("--consent", help=f'The person has agreed: "{enrollment.CONSENT_TEXT}"')
    ] = False,
    name: Annotated[str | None, typer.Option(help="The name shown at the door.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard a different hand on the same side.")
    ] = False,
) -> None:
    """Enroll one hand from three or more photos, lifting it between them."""
    if not consent:
        raise EnrollmentError(f'give --consent once the person agrees: "{enrollment.CONSENT_TEXT}"')
    enrollee = enrollment.Enrollee(clean_id(person_id), name and clean_name(name), replace)
    check_count(len(photos))
    placements = []
    for photo in progress_bar(photos, len(photos), "Reading"):
        try:
            placements.append(acquire(read_photo(Path(photo))))
        except UnusableError as error:
            raise EnrollmentError(
                f"{photo}: {error}. If this hand keeps failing, use the other hand or a PIN"
            ) from error
    check_placements(placements, photos)
    with invoked(context).site(create=True) as call:
        done = call(enrollment.enroll, enrollee, placements, actor())
    verb = "Enrolled again" if done.replaced else "Enrolled"
    print(f"{verb}: the {done.side} hand of {done.id}, keeping {done.placements} photos.")


@app.command("list")
def list_people(context: typer.Context, json: AsJson = False) -> None:
    """List everyone, by ID."""
    with invoked(context).site() as call:
        records = call(people.list_people)
    if json:
        for record in records:
            print_json(record)
    else:
        print_table(("ID", "Name", "Hands"), ((p.id, p.name, ", ".join(p.hands)) for p in records))


@app.command()
def remove(
    context: typer.Context,
    person_id: PersonId,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm: this cannot be undone.")] = False,
) -> None:
    """Remove a person and erase their hands."""
    if not yes:
        raise PalmgateError(f"removing {person_id} cannot be undone: confirm with --yes")
    with invoked(context).site() as call:
        call(people.remove_person, person_id, actor())
    print(f"Removed {person_id}.")
