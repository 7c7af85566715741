"""The two look-ups of every signed-in request, as SQL: the ORM takes a tenth of a page's time to build them."""

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone

from scenarios.models import User


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, object]:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s",
                [self.session_key, now],
            )
            row = cursor.fetchone()
        return self.decode(row[0]) if row else super().load()


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        return next(iter(User.objects.raw("SELECT * FROM scenarios_user WHERE id = %s AND is_active", [user_id])), None)
