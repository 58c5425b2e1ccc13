"""The command that enrolls a hand from photos."""

from pathlib import Path
from typing import Annotated

import typer

from palmgate.access.people import clean_id, clean_name
from palmgate.cli.arguments import PersonId, Photos
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import progress_bar
from palmgate.recognition.pipeline import acquire
from palmgate.recognition.placements import EnrollmentError, check_count, choose_placements
from palmgate.service.hands import enrollment
from palmgate.terminal import one_line
from palmgate.vision.photo import read_photo
from palmgate.vision.retry import UnusableError


def enroll(
    context: typer.Context,
    person_id: PersonId,
    photos: Photos,
    consent: Annotated[
        bool, typer.Option("--consent", help="The person has agreed to the site's consent text.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="The name shown at the door.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard a different hand on the same side.")
    ] = False,
    guardian: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who consents for a child.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Confirm an ID that is on no member list.")
    ] = False,
) -> None:
    """Enroll one hand from three or more photos, lifting it between them.

    A poor or odd photo is set aside and named, as long as three good ones remain.
    """
    text = invoked(context).settings.consent_text
    if not consent:
        raise EnrollmentError(f'give --consent once the person agrees: "{text}"')
    enrollee = enrollment.Enrollee(
        clean_id(person_id),
        text,
        name and clean_name(name),
        replace,
        guardian=guardian and clean_name(guardian),
        is_unlisted=yes,
    )
    check_count(len(photos))
    placements, names, unusable = [], [], []
    for photo in progress_bar(photos, len(photos), "Reading"):
        try:
            placements.append(acquire(read_photo(Path(photo))))
            names.append(photo)
        except UnusableError as error:
            unusable.append(f"{photo}: {error}")
    choice = choose_placements(placements, names, unusable)
    with invoked(context).site(create=True) as call:
        done = call(enrollment.enroll, enrollee, enrollment.those_to_keep(choice.kept), actor())
    for reason in choice.set_aside:
        print(one_line(f"Set aside: {reason}."))
    verb = "Enrolled again" if done.replaced else "Enrolled"
    print(f"{verb}: the {done.side} hand of {done.id}, keeping {done.placements} photos.")
    print(one_line(f"Their groups: {', '.join(done.groups) or 'none, so no door opens for them'}."))
    print(f'Consent recorded: "{text}"')
