from django.urls import path

from scenarios.core.views import converters as converters  # registers bug_id
from scenarios.inbox.views import entries, watching

urlpatterns = [
    path("inbox/", entries.inbox, name="inbox"),
    path("inbox/<int:pk>/", entries.entry_page, name="inbox-entry"),
    path("inbox/mail/", entries.mail, name="inbox-mail"),
    path("bugs/-/assignees/", watching.assignees, name="bug-assignees"),
    path("bugs/<bug_id:public_id>/watch/", watching.watch, name="bug-watch"),
]
