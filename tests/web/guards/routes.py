"""Every route that an app has, for tests that must leave none out."""

from types import SimpleNamespace
from unittest.mock import Mock

from fastapi.routing import iter_route_contexts

from palmgate.web.app import kiosk_app


def every_route():
    """As (method, path), of the app that has them all: a simulated kiosk's. Files are left out."""
    app = kiosk_app(SimpleNamespace(kiosk=Mock(), metrics=None), Mock())
    routes = iter_route_contexts(app.routes)
    return sorted((method, each.path) for each in routes for method in each.methods or ())
