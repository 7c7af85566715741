from scenarios.bugs.editing import add_comment, get_bug
from scenarios.core.models.accounts import User
from scenarios.inbox.models import InboxEntry
from tests.support.inbox import BOB
from tests.support.writes import Write, recipe


def mention():
    add_comment(get_bug("bug-1800"), "Yours, @admin?", BOB)
    return User.objects.get(username="admin").inbox.get().pk


@recipe("inbox")
def mark_read():
    return Write("/inbox/", {"read": f"{mention()}:1"})


@recipe("inbox-mail")
def give_address():
    return Write("/inbox/mail/", {"address": "admin@example.org", "is_on": "on"})


@recipe("bug-watch")
def watch():
    return Write("/bugs/bug-1800/watch/", {"watch": "on"})


@recipe("POST /api/v1/inbox/read")
def read():
    return Write("/api/v1/inbox/read", {"items": [{"id": mention(), "version": 1}]})


@recipe("POST /api/v1/inbox/unread")
def unread():
    key = mention()
    InboxEntry.objects.update(is_read=True)
    return Write("/api/v1/inbox/unread", {"items": [{"id": key}]})


@recipe("PUT /api/v1/inbox/mail")
def turn_mail_off():
    return Write("/api/v1/inbox/mail", {"is_on": False})


@recipe("PUT /api/v1/bugs/{id}/watch")
def start_watching():
    return Write("/api/v1/bugs/bug-1800/watch")


@recipe("DELETE /api/v1/bugs/{id}/watch")
def stop_watching():
    return Write("/api/v1/bugs/bug-1800/watch")
