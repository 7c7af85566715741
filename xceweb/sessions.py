"""Sessions and users load through Django's own code. These are the names by which 1.0.0 knew it."""

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db


class SessionStore(db.SessionStore):
    """For settings that name this module as their SESSION_ENGINE."""


class Backend(AuthenticationBackend):  # type: ignore[misc]
    """A session holds the path of the backend that signed it in, so another path would sign everyone out."""
