"""The two look-ups of every signed-in request, as SQL: the ORM takes a tenth of a page's time to build them."""

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone

from scenarios.models import User
from scenarios.models.quick import fetch, select


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, object]:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        rows = fetch(
            "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s",
            [self.session_key, now],
        )
        return self.decode(rows[0][0]) if rows else super().load()


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        return next(iter(select(User, "WHERE id = %s AND is_active", [user_id])), None)
