"""The first run, and the way back in for a site that has lost its admins."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Body

from palmgate.phrases import translated
from palmgate.service.people import staff
from palmgate.service.upkeep import configuring
from palmgate.service.upkeep.giving_back import Present, Wishes
from palmgate.service.upkeep.restoring import Restored, stage_backup
from palmgate.web.admin.data import stick_file
from palmgate.web.context import Installer, TheParts, TheSite

routes = APIRouter(prefix="/setup", tags=["setup"])
Field = Annotated[str, Body()]


@routes.patch("/settings")
def change_settings(
    site: TheSite, who: Installer, changes: dict[str, Any], confirm: bool = False
) -> None:
    configuring.change_settings(site, changes, who.actor, confirmed=confirm)


@routes.post("/admin")
def make_admin(site: TheSite, _: Installer, id: Field, password: Field, name: Field = "") -> None:
    """Make the first admin, which uses up the setup code."""
    staff.make_admin_by_code(site, id, name, password)


@routes.post("/restore")
def restore(
    parts: TheParts,
    site: TheSite,
    who: Installer,
    later: BackgroundTasks,
    file: Field,
    passphrase: Field,
    confirm: bool = False,
) -> Restored:
    """Restore a backup from the stick. The daemon then starts again, as the restored site."""
    with stick_file(parts.host, "backups", file) as backup:
        present, wishes = Present.of(site.state), Wishes(confirmed=confirm)
        restored = stage_backup(site.state.folder, present, backup, passphrase, who.actor, wishes)
    later.add_task(parts.restart)
    language = site.settings.site.language
    return replace(
        restored,
        withdrawn=[translated(each, language) for each in restored.withdrawn],
        given_back=[translated(each, language) for each in restored.given_back],
    )
