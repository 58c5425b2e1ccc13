"""Commands for a site with many doors."""

from typing import Annotated

import typer

from palmgate.cli.arguments import AsJson, PersonId
from palmgate.cli.commands.serve import Port, stop_signal
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import print_records, print_table
from palmgate.errors import PalmgateError
from palmgate.service.hub import clashes as site_clashes
from palmgate.service.hub import doors as site_doors
from palmgate.service.hub.identity import check_address, make_hub
from palmgate.service.protocol.invitation import Invitation
from palmgate.service.uplink import joining
from palmgate.terminal import one_line
from palmgate_systemd.notify import notify
from palmgate_systemd.runtime import record_url

hub_app = typer.Typer(no_args_is_help=True, help="Share one site between many doors.")

DoorName = Annotated[str, typer.Argument(metavar="DOOR")]


@hub_app.command()
def init(
    context: typer.Context,
    address: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="As the doors will reach the hub.")
    ],
) -> None:
    """Make this state a hub. An existing site keeps its people."""
    check_address(address)  # before a state is made for it
    with invoked(context).site(create=True) as call:
        stranded = call(make_hub, address, actor())
    print(
        f"This is a hub at {address}. `hub serve` runs it, and `serve` runs it with its own door."
    )
    if stranded:
        print(one_line(f"These doors know only the old address: {', '.join(stranded)}."))
        print("If that no longer leads here, invite and join each of them again.")


@hub_app.command()
def serve(context: typer.Context, port: Port = None) -> None:
    """Run the hub, without a door, until stopped."""
    from palmgate.cli.daemon.assembly import Daemon, run_until, without_door  # slow to load

    def announce(daemon: Daemon) -> None:
        print(f"Serving on {daemon.url} as a hub.")
        record_url(daemon.url)
        notify("READY=1")

    (invocation := invoked(context)).require_site()
    run_until(
        stop_signal(),
        invocation,
        without_door,
        announce,
        invocation.settings.web.port if port is None else port,
    )


@hub_app.command()
def invite(
    context: typer.Context,
    door: DoorName,
    everyone: Annotated[
        bool | None,
        typer.Option(
            "--everyone/--no-everyone",
            help="Admit whoever a lone kiosk would. By default, as the kiosk that it replaces did.",
        ),
    ] = None,
) -> None:
    """Make an invitation that works once, within a day. A known name replaces that kiosk."""
    with invoked(context).site() as call:
        invited = call(site_doors.invite, door, everyone, actor())
    if invoked(context).settings.hub.nats:
        print("Have your NATS cluster reload nats/users.conf from this state first.")
    print(f"{door} is for {'everyone' if invited.everyone else 'the groups that name it'}.")
    print(f"On the kiosk, run: palmgate join {invited.invitation}")


@hub_app.command()
def doors(context: typer.Context, json: AsJson = False) -> None:
    """List the doors, and what each has yet to confirm."""
    with invoked(context).site() as call:
        found = call(site_doors.list_doors)
    print_records(
        found,
        ("Door", "State", "For", "Last contact", "Version", "Notes"),
        lambda d: (
            d.name,
            d.state,
            "everyone" if d.everyone else "its groups",
            d.last_contact and f"{d.last_contact:%Y-%m-%d %H:%M:%S}",
            d.version,
            _notes(d),
        ),
        as_json=json,
    )


@hub_app.command("set")
def set_door(
    context: typer.Context,
    door: DoorName,
    everyone: Annotated[bool, typer.Option("--everyone/--no-everyone")],
) -> None:
    """Open a door to everyone, or only to the groups that name it."""
    with invoked(context).site() as call:
        call(site_doors.set_for_everyone, door, everyone, actor())
    print(f"{door} is for {'everyone' if everyone else 'the groups that name it'}.")


@hub_app.command()
def revoke(context: typer.Context, door: DoorName) -> None:
    """Cut a door off for good, and list whose data it held."""
    with invoked(context).site() as call:
        held = call(site_doors.revoke, door, actor())
    print(one_line(f"{door} is revoked. It may hold the data of {len(held)} people."))
    if invoked(context).settings.hub.nats:
        print("Have your NATS cluster reload nats/users.conf from this state.")
    print_table(
        ("ID", "Name", "Hands"), ((p.id, p.name or "(removed)", "yes" * p.has_hands) for p in held)
    )


@hub_app.command()
def clashes(context: typer.Context, json: AsJson = False) -> None:
    """List the people from doors who clash with the hub's."""
    with invoked(context).site() as call:
        found = call(site_clashes.list_clashes)
    print_records(
        found,
        ("ID", "Name", "From", "Clash", "Other ID", "Other name"),
        lambda c: (c.id, c.name, c.door, c.words, c.other_id, c.other_name),
        as_json=json,
    )


@hub_app.command()
def settle(
    context: typer.Context,
    person_id: PersonId,
    how: Annotated[site_clashes.Settlement, typer.Argument()],
    new_id: Annotated[
        str | None, typer.Option("--as", metavar="ID", help="With keep, their new ID.")
    ] = None,
) -> None:
    """Keep them as a person of their own, merge them with the other, or remove them."""
    if new_id and how is not site_clashes.Settlement.KEEP:
        raise PalmgateError("--as goes with keep")
    with invoked(context).site() as call:
        call(site_clashes.settle, person_id, how, new_id, actor())
    print("Settled.")


@hub_app.command()
def merge_same(context: typer.Context) -> None:
    """Merge everyone from a door who has both the ID and the hand of one of the hub's people."""
    with invoked(context).site() as call:
        same = site_clashes.with_same_id_and_hand(call(site_clashes.list_clashes))
        for person_id in same:
            call(site_clashes.settle, person_id, site_clashes.Settlement.MERGE, None, actor())
            print(one_line(f"Merged {person_id}."))
    print(f"People merged: {len(same)}.")


def join(
    context: typer.Context, invitation: Annotated[str, typer.Argument(metavar="INVITATION")]
) -> None:
    """Make this kiosk a door of a hub. Its own people go to the hub."""
    Invitation.parse(invitation)  # before a state is made for it
    with invoked(context).site(create=True) as call:
        name = call(joining.join, invitation, actor())
    print(one_line(f"Joined as {name}."))


def _notes(door: site_doors.DoorRecord) -> str:
    notes = {
        "lockdown": door.in_lockdown,
        "lockdown not confirmed": door.lockdown and not door.in_lockdown,
        "a panel drives its lock": door.has_panel,
        "in a trial": door.is_trial,
        "unlocked": door.unlocked,
        "open": door.open,
        f"{door.pending} changes to confirm": door.pending,
        f"may still admit {', '.join(door.unconfirmed)}": door.unconfirmed,
    }
    return "; ".join(
        [*door.alarms, *(note for note, applies in notes.items() if applies), *door.warnings]
    )
