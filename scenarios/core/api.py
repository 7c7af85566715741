"""What the API's routers share: who is asking, and how a body is read."""

import json
import re
from itertools import islice
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Schema
from ninja.errors import HttpError
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic import BaseModel

from scenarios.core.accounts import find_token
from scenarios.core.actor import Actor, Via
from scenarios.core.models.accounts import User
from scenarios.core.views.access import SAFE_METHODS, Level, level_of
from scenarios.errors import InputError
from scenarios.text import MAX_NESTING, storable

MAX_LIST_ITEMS = 100_000
MAX_VALUES = 2_000_000
# Up to and with the next comma or opening bracket that is not in a string. JSON has one before each value.
_UP_TO_A_VALUE = re.compile(rb'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"?)*+(?:[,\[{]|\Z)')

Limit = Annotated[int, Query(ge=1, le=500)]
Offset = Annotated[int, Query(ge=0, le=10**9)]


class Problem(Schema):
    detail: str


class StrictBody(BaseModel):
    """A body that refuses unknown keys, since a misspelt one would otherwise be passed over."""

    model_config = {"extra": "forbid"}


PROBLEMS = {frozenset({400, 401, 403, 404, 409}): Problem}


def text_body(description: str) -> dict[str, Any]:
    """Describe, for the API's docs, a body that an operation reads as plain text."""
    content = {"text/plain": {"schema": {"type": "string"}}}
    return {"requestBody": {"required": True, "content": content, "description": description}}


def _token_owner(secret: str) -> User | None:
    token = find_token(secret)
    if token is None:
        return None
    if token.has_expired:
        raise HttpError(401, f"This token expired on {token.expires:%Y-%m-%d at %H:%M} UTC. Make a new one.")
    if token.user.has_lapsed:
        raise HttpError(401, "This token works for a day after its owner signs in with Gitea. Sign in again.")
    return token.user


class TokenAuth(HttpBearer):
    """Admits a request by its API token.

    Reading follows the pages' rule. Writing takes a token, never a cookie, so it cannot be forged.
    """

    def __call__(self, request: HttpRequest) -> Any:
        if "Authorization" in request.headers:
            return super().__call__(request)
        return request.method in SAFE_METHODS and level_of(request) >= Level.VISITOR

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        user = _token_owner(token)
        if user and request.method not in SAFE_METHODS and not user.can_edit:
            raise HttpError(403, "This needs the editor role.")
        return user


class EditorAuth(HttpBearer):
    """Admits only an editor's token, even to read."""

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        user = _token_owner(token)
        if user and not user.can_edit:
            raise HttpError(403, "This needs the editor role.")
        return user


class AdminAuth(HttpBearer):
    """Admits only an admin's token, even to read."""

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        user = _token_owner(token)
        if user and not user.is_admin:
            raise HttpError(403, "This needs the admin role.")
        return user


class MemberAuth(HttpBearer):
    """Admits any account to what is its own, such as its inbox."""

    def __call__(self, request: HttpRequest) -> Any:
        if "Authorization" in request.headers:
            return super().__call__(request)
        if request.method in SAFE_METHODS and request.user.is_authenticated:
            return request.user
        return None

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        return _token_owner(token)


def name_of(request: HttpRequest) -> str:
    """Name the account that asks, by token or by cookie. A visitor's name is ""."""
    owner = getattr(request, "auth", None)
    if isinstance(owner, User):
        return owner.username
    return request.user.get_username()


def owner_of(request: HttpRequest) -> User:
    """Return the account whose token the request has."""
    owner: User = request.auth  # type: ignore[attr-defined]
    return owner


def actor_of(request: HttpRequest) -> Actor:
    return owner_of(request).as_actor(Via.API)


def _storable(node: Any, depth: int = 0) -> Any:
    """Replace the characters that no database takes, and refuse what is nested too deeply or is too long."""
    if depth > MAX_NESTING:
        raise InputError(f"the body is nested deeper than the limit of {MAX_NESTING}")
    if isinstance(node, dict):
        return {storable(key): _storable(value, depth + 1) for key, value in node.items()}
    if isinstance(node, list):
        if len(node) > MAX_LIST_ITEMS:
            raise InputError(f"a list in the body has {len(node):,} items, and the limit is {MAX_LIST_ITEMS:,}")
        return [_storable(value, depth + 1) for value in node]
    return storable(node) if isinstance(node, str) else node


def _has_too_many_values(body: bytes) -> bool:
    """Count a body's values without parsing it, since `{},` takes three bytes to send and seventy to hold."""
    if sum(map(body.count, b",[{")) <= MAX_VALUES:
        return False
    return any(islice(_UP_TO_A_VALUE.finditer(body), MAX_VALUES, None))


class StorableParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if _has_too_many_values(request.body):
            raise InputError(f"the body has more values than the limit of {MAX_VALUES:,}; send it in parts")
        return _storable(json.loads(request.body))
