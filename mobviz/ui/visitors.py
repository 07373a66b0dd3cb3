"""Each browser's work, kept in the server's memory so that it outlives a reload."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from math import inf
from threading import Lock
from time import sleep
from typing import Any, NoReturn

from cachetools import TLRUCache

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.visits import VisitRules
from mobviz.views.settings import Choices

KEPT_FOR = timedelta(minutes=float(os.environ.get("MOBVIZ_KEEP_MINUTES", 60)))
BUDGET_BYTES = float(os.environ.get("MOBVIZ_KEEP_MB", 500)) * 2**20


@dataclass(eq=False)
class Workspace:
    """One visitor's work on one dataset."""

    loaded: Dataset
    tag: str  # tells its widgets from those of other datasets
    opening: Sequence[str]  # the Python that loads it, which names no path of the server
    choices: Choices = field(default_factory=Choices)  # those of the tab that was used last
    # Places found from stays are numbered anew under other rules.
    place_names: dict[VisitRules | None, dict[str, str]] = field(default_factory=dict)


@dataclass(eq=False)
class Visitor:
    """One browser. Whoever holds the `token` is this visitor, so it never enters an address."""

    is_remote: bool
    token: str = field(default_factory=secrets.token_urlsafe)
    workspaces: dict[str, Workspace] = field(default_factory=dict)
    files: Any = None  # the Data page's list
    held_bytes: dict[str, int] = field(default_factory=dict)
    results: Choices = field(default_factory=Choices)
    shows_tiles: bool = True


def _expiry(token: str, visitor: Visitor, now: float) -> float:
    return now + KEPT_FOR.total_seconds() if visitor.is_remote else inf


_visitors: TLRUCache[str, Visitor] = TLRUCache(inf, _expiry)
_lock = Lock()


def visit(token: str | None, is_remote: bool) -> Visitor:
    """The visitor with this token, whose time starts again, or else a new one."""
    with _lock:
        visitor = _visitors.get(token or "") or Visitor(is_remote)
        _visitors[visitor.token] = visitor
    return visitor


def reserve(visitor: Visitor, what: str, size_bytes: int) -> None:
    """Count this against the budget, in place of the last `what`. Nobody's work makes way."""
    with _lock:
        held = {**visitor.held_bytes, what: size_bytes}
        others = (each for each in _visitors.values() if each.is_remote and each is not visitor)
        total = sum(held.values()) + sum(sum(each.held_bytes.values()) for each in others)
        if visitor.is_remote and total > BUDGET_BYTES:
            raise InputError(
                f"This server has no room for {size_bytes / 2**20:,.1f} MB more: it holds "
                f"{BUDGET_BYTES / 2**20:,.0f} MB for all its visitors, each for "
                f"{phrases.duration(KEPT_FOR)}. Try later, or run mobviz on your own machine."
            )
        visitor.held_bytes = held


def expire_forever() -> NoReturn:
    """The cache itself drops expired work only when someone visits."""
    while True:
        sleep(60)
        with _lock:
            _visitors.expire()
