"""Secrets and dates, as commands take them. Secrets are never arguments, which others can see."""

import os
import sys
from datetime import date

import typer

from palmgate.errors import PalmgateError


def secret(what: str, variable: str, *, is_new: bool) -> str:
    if variable in os.environ:
        return os.environ[variable]
    if not sys.stdin.isatty():
        if typed := sys.stdin.readline().rstrip("\r\n"):
            return typed
        raise PalmgateError(f"give the {what} in {variable}, or run this in a terminal")
    entered: str = typer.prompt(
        what[0].upper() + what[1:], hide_input=True, confirmation_prompt=is_new
    )
    return entered


def passphrase(*, is_new: bool) -> str:
    return secret("passphrase", "PALMGATE_PASSPHRASE", is_new=is_new)


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise PalmgateError(f"{text!r} is not a date: write it as YYYY-MM-DD") from None
