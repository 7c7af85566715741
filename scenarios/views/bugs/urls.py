from django.urls import path

from scenarios.views.bugs import conflicts, detail, duplicates, listing, new, transfer
from scenarios.views.bugs import converters as converters  # registers bug_id

urlpatterns = [
    path("bugs/", listing.bug_list, name="bug-list"),
    path("bugs/new/", new.new_bug, name="bug-new"),
    path("bugs/-/import/", transfer.upload, name="bug-import"),
    path("bugs/-/bugs.zip", transfer.download_zip, name="bug-zip"),
    path("bugs/-/bugs.csv", transfer.download_csv, name="bug-csv"),
    path("bugs/-/conflicts/", conflicts.conflicts, name="bug-conflicts"),
    path("bugs/-/likely/", new.likely_duplicates, name="bug-likely"),
    path("bugs/-/originals/", duplicates.choose_original, name="bug-originals"),
    path("bugs/-/searches/", listing.saved_searches, name="bug-searches"),
    path("bugs/<bug_id:public_id>/", detail.bug_page, name="bug"),
    path("bugs/<bug_id:public_id>/similar/", detail.similar_bugs, name="bug-similar"),
    path("bugs/<bug_id:public_id>/download/", transfer.download_record, name="bug-download"),
]
