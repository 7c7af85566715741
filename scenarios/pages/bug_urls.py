from django.urls import path

from scenarios.bugs.views import attachments, duplicates, listing
from scenarios.core.views import converters as converters  # registers bug_id
from scenarios.pages import bug, new_bug
from scenarios.record_sync.views import conflicts, transfer
from scenarios.runs.views.attachments import copy_to_scenario

urlpatterns = [
    path("bugs/", listing.bug_list, name="bug-list"),
    path("bugs/new/", new_bug.new_bug, name="bug-new"),
    path("bugs/-/import/", transfer.upload, name="bug-import"),
    path("bugs/-/bugs.zip", transfer.download_zip, name="bug-zip"),
    path("bugs/-/bugs.csv", transfer.download_csv, name="bug-csv"),
    path("bugs/-/conflicts/", conflicts.conflicts, name="bug-conflicts"),
    path("bugs/-/likely/", new_bug.likely_duplicates, name="bug-likely"),
    path("bugs/-/originals/", duplicates.choose_original, name="bug-originals"),
    path("bugs/-/searches/", listing.saved_searches, name="bug-searches"),
    path("bugs/<bug_id:public_id>/", bug.bug_page, name="bug"),
    path("bugs/<bug_id:public_id>/similar/", bug.similar_bugs, name="bug-similar"),
    path("bugs/<bug_id:public_id>/download/", transfer.download_record, name="bug-download"),
    path("attachments/<int:pk>/", attachments.contents, name="attachment"),
    path("attachments/<int:pk>/copy/", copy_to_scenario, name="attachment-copy"),
    path("attachments/<int:pk>/remove/", attachments.remove, name="attachment-remove"),
    path("screenshots/<int:pk>/", attachments.contents, name="screenshot"),
]
