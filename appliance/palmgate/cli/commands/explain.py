"""The command that shows how one photo is judged."""

from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli.context import invoked
from palmgate.errors import PalmgateError
from palmgate.service.hands import explaining
from palmgate.service.people import people
from palmgate.store.files import write_private
from palmgate.store.state import state_exists
from palmgate.vision.photo import read_photo


def explain(
    context: typer.Context,
    photo: Annotated[Path, typer.Argument(metavar="PHOTO")],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    against: Annotated[
        str | None, typer.Option(metavar="ID", help="By default, the closest enrolled hand.")
    ] = None,
) -> None:
    """Write one page that shows every stage of recognizing a photo."""
    from palmgate.evaluation.explanation import explain_frame  # matplotlib loads slowly

    frame, invocation = read_photo(photo), invoked(context)
    if out.exists() and out.samefile(photo):
        raise PalmgateError(f"{out} is the photo itself: give another name")
    if against is None and not state_exists(invocation.state):
        page = explain_frame(frame, photo.name, lambda hand: None)
    else:
        with invocation.site() as call:
            if against is not None:
                call(people.get_person, against)
            page = explain_frame(
                frame, photo.name, lambda hand: call(explaining.compare, hand, against)
            )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_private(out, page)
    print(f"Wrote {out}.")
