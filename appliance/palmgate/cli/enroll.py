"""The command that enrolls a hand from photos."""

from pathlib import Path
from typing import Annotated

import typer

from palmgate.access.people import clean_id, clean_name
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import progress_bar
from palmgate.cli.photos import PersonId, Photos
from palmgate.recognition.pipeline import acquire
from palmgate.recognition.placements import EnrollmentError, check_count, check_placements
from palmgate.service import enrollment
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
) -> None:
    """Enroll one hand from three or more photos, lifting it between them."""
    text = invoked(context).settings.privacy.consent_text
    if not consent:
        raise EnrollmentError(f'give --consent once the person agrees: "{text}"')
    enrollee = enrollment.Enrollee(clean_id(person_id), text, name and clean_name(name), replace)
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
    print(f'Consent recorded: "{text}"')
