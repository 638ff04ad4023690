"""``panel serve app.py`` sends ``/`` on to ``/app``, and would drop ``?page=`` on the way."""

from typing import Any

from panel.io.server import RootHandler


def _redirect(handler: RootHandler, url: str, *rest: Any, **options: Any) -> None:
    if handler.request.query and "?" not in url:
        url = f"{url}?{handler.request.query}"
    super(RootHandler, handler).redirect(url, *rest, **options)


def keep_query_in_redirect() -> None:
    """Panel runs no part of an app before its first visit, unless it is given ``--warm``."""
    RootHandler.redirect = _redirect  # type: ignore[method-assign, assignment]
