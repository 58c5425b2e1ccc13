"""Commands for the secure channel to an OSDP panel."""

from typing import Annotated

import typer

from palmgate.cli import prompts
from palmgate.cli.context import actor, invoked
from palmgate.service.rig import pairing

panel_app = typer.Typer(no_args_is_help=True, help="Share a key with an OSDP panel.")


@panel_app.command()
def pair(
    context: typer.Context,
    seconds: Annotated[int, typer.Option(help="How long to allow it.")] = pairing.PAIRING_S,
) -> None:
    """Let the panel set a key over the default one. Anyone on the line could listen meanwhile."""
    with invoked(context).site() as call:
        call(pairing.start_pairing, seconds, actor())
    print(f"The panel may set a key within {seconds} s. `palmgate status` shows when it has.")


@panel_app.command()
def key(
    context: typer.Context,
    enter: Annotated[
        bool, typer.Option("--enter", help="The panel's key, from a prompt or PALMGATE_PANEL_KEY.")
    ] = False,
) -> None:
    """Replace the key with a new one, which is shown this once for typing into the panel."""
    typed = prompts.secret("Key", "PALMGATE_PANEL_KEY", is_new=False) if enter else None
    with invoked(context).site(create=True) as call:
        digits = call(pairing.set_panel_key, typed, actor())
    print("Saved." if enter else f"Key: {digits}")
