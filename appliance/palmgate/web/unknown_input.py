"""Refuses what a route does not know. FastAPI would ignore it, and do something else than asked."""

import json
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack
from functools import cache
from typing import Any

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_flat_params, solve_dependencies
from fastapi.exceptions import RequestValidationError
from fastapi.params import Query
from fastapi.routing import APIRoute
from fastapi.security.base import SecurityBase
from pydantic import TypeAdapter, ValidationError

from palmgate.errors import PalmgateError
from palmgate.phrases import say

Problem = dict[str, Any]  # in pydantic's form

_REPEATED = say("value_repeated", "give it only once")
_NO_BODY = say("body_unwanted", "this request takes no body")
_NOT_JSON = say("body_not_json", "send a JSON object, with Content-Type: application/json")
_UNKNOWN_KEY_ERRORS = ("extra_forbidden", "unexpected_keyword_argument")  # a model's, a dataclass's


class UnknownInputCheck:
    """A dependency for a whole app."""

    def __init__(self, file_routes: Collection[tuple[str, str]]) -> None:
        """`file_routes` read their body themselves. Each is a method and a path."""
        self._file_routes = file_routes

    async def __call__(self, request: Request) -> None:
        route = request.scope.get("route")
        dependant = route.dependant if isinstance(route, APIRoute) else Dependant()
        problems = list(_query_problems(request, dependant))
        if _has_body(request) and (request.method, request.scope["path"]) not in self._file_routes:
            problems += await _body_problems(request, getattr(route, "body_field", None))
        if problems:
            await _check_identity(request, dependant)
            raise RequestValidationError(problems)


def _query_problems(request: Request, dependant: Dependant) -> Iterator[Problem]:
    if not (given := request.query_params):
        return
    known: dict[str, Any] = {
        each.alias: each.field_info.annotation
        for each in get_flat_params(dependant)
        if isinstance(each.field_info, Query)
    }
    for name in given:
        if name not in known:
            yield _unknown("query", name)
        elif len(given.getlist(name)) > 1 and not _takes_many(known[name]):
            yield _problem("query", name, _REPEATED)


def _has_body(request: Request) -> bool:
    headers = request.headers
    return int(headers.get("content-length", 0)) > 0 or "transfer-encoding" in headers


async def _body_problems(request: Request, declared: Any) -> list[Problem]:
    if not (body := await request.body()):  # the bytes that FastAPI has read, if it wants them
        return []
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        given = None
    if declared is None:
        keys = given if isinstance(given, dict) else ()
        return [_problem("body", key, _NO_BODY) for key in keys or ["body"]]
    # FastAPI takes any other body for one that leaves out every key.
    if given is None or not _is_sent_as_json(request):
        return [_problem("body", "body", _NOT_JSON)]
    try:
        _adapter(declared.field_info.annotation).validate_python(given, extra="forbid")
    except ValidationError as error:  # FastAPI reports the other kinds
        unknown = (each for each in error.errors() if each["type"] in _UNKNOWN_KEY_ERRORS)
        return [_unknown("body", str(each["loc"][-1])) for each in unknown]
    return []


def _is_sent_as_json(request: Request) -> bool:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    return kind == "application/json" or (
        kind.startswith("application/") and kind.endswith("+json")
    )


async def _check_identity(request: Request, dependant: Dependant) -> None:
    """An app's dependencies run before a route's, but a 401 or a 403 must come before a 422."""
    checks = Dependant(dependencies=list(filter(_reads_a_token, dependant.dependencies)))
    async with AsyncExitStack() as stack:
        await solve_dependencies(
            request=request, dependant=checks, async_exit_stack=stack, embed_body_fields=False
        )


def _reads_a_token(dependant: Dependant) -> bool:
    is_reader = isinstance(dependant.call, SecurityBase)
    return is_reader or any(map(_reads_a_token, dependant.dependencies))


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


@cache
def _takes_many(annotation: Any) -> bool:
    schema = _adapter(annotation).json_schema()
    return any(each.get("type") == "array" for each in schema.get("anyOf", [schema]))


def _unknown(place: str, name: str) -> Problem:
    return {"type": "extra_forbidden", "loc": (place, name), "msg": "unknown key"}


def _problem(place: str, name: str, text: str) -> Problem:
    facts = {"error": PalmgateError(text)}
    return {"type": "value_error", "loc": (place, name), "msg": text, "ctx": facts}
