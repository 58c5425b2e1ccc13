"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

File = Annotated[Path, typer.Argument(metavar="FILE")]
Photos = Annotated[list[str], typer.Argument(metavar="PHOTO...")]
PersonId = Annotated[str, typer.Argument(metavar="ID")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm: this cannot be undone.")]
Widens = Annotated[bool, typer.Option("--yes", help="Confirm that it widens access.")]
