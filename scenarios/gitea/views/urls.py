from django.urls import include, path

from scenarios.gitea.views import comments, issues, links, logins, proposing, reopening, status, webhook

_bug = [
    path("", links.bug_panel, name="gitea-bug"),
    path("link/", links.link_bug, name="gitea-bug-link"),
    path("unlink/", links.unlink_bug, name="gitea-bug-unlink"),
    path("drive/", links.drive, name="gitea-bug-drive"),
    path("settle/", links.settle, name="gitea-bug-settle"),
    path("open/", issues.open_issue, name="gitea-bug-open"),
    path("cancel/", issues.cancel, name="gitea-bug-cancel"),
    path("comments/<int:key>/send/", comments.send, name="gitea-comment-send"),
    path("comments/<int:key>/cancel/", comments.cancel, name="gitea-comment-cancel"),
    path("reopen/", reopening.reopen, name="bug-reopen"),
]
_scenario = [
    path("propose/", proposing.propose, name="gitea-scenario-propose"),
    path("link/", links.link_scenario, name="gitea-scenario-link"),
    path("unlink/<int:number>/", links.unlink_scenario, name="gitea-scenario-unlink"),
]

urlpatterns = [
    path("gitea/", status.overview, name="gitea"),
    path("gitea/sync/", status.sync_now, name="gitea-sync"),
    path("gitea/accept/", status.accept, name="gitea-accept"),
    path("gitea/pause/", status.pause, name="gitea-pause"),
    path("gitea/adopt/", status.adopt, name="gitea-adopt"),
    path("gitea/conflicts/", status.conflicts, name="gitea-conflicts"),
    path("gitea/settings/", status.connection, name="gitea-settings"),
    path("gitea/settings/reopening/", reopening.set_automatic, name="gitea-reopening"),
    path("gitea/settings/links-back/", status.older_links, name="gitea-links-back"),
    path("gitea/issues/", issues.issue_list, name="gitea-issues"),
    path("gitea/issues/bug/", issues.make_bug, name="gitea-make-bug"),
    path("gitea/logins/<int:pk>/disconnect/", logins.disconnect, name="gitea-disconnect"),
    path("gitea/bugs/<str:bug_id>/", include(_bug)),
    path("gitea/scenarios/<str:slug>/", include(_scenario)),
    path("gitea/webhook", webhook.receive, name="gitea-webhook"),
]
