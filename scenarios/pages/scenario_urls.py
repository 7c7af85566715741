from django.urls import include, path

from scenarios.library.views import cluster_map, edit, editors, history, resources, share, trimming, workers
from scenarios.pages import scenario
from scenarios.runs.views import compare

_one_scenario = [
    path("", scenario.overview, name="scenario"),
    path("workers/", workers.worker_list, name="workers"),
    path("workers/<path:name>/", workers.worker_detail, name="worker"),
    path("side-by-side/", workers.side_by_side, name="side-by-side"),
    path("map/", cluster_map.cluster_map, name="cluster-map"),
    path("resources/", resources.resource_list, name="resources"),
    path("resources/<path:name>/", resources.resource_detail, name="resource"),
    path("trace/", workers.trace, name="trace"),
    path("compare/", compare.compare, name="compare"),
    path("history/", history.history, name="scenario-history"),
    path("restore/", history.restore, name="scenario-restore"),
    path("settle/", history.settle, name="scenario-settle"),
    path("archive/", history.archive, name="scenario-archive"),
    path("download/", share.download_file, name="scenario-download"),
    path("clone/", trimming.clone, name="scenario-clone"),
    path("edit/", edit.edit, {"part": editors.DetailsEditor}, name="edit-details"),
    path("edit/worker/", edit.edit, {"part": editors.WorkerEditor}, name="edit-worker"),
    path("edit/resource/", edit.edit, {"part": editors.DefinitionEditor}, name="edit-resource"),
    path("edit/pool/", edit.edit, {"part": editors.PoolEditor}, name="edit-pool"),
    path("edit/check/", edit.edit, {"part": editors.CheckEditor}, name="edit-check"),
]

# No slug starts with a hyphen, so these take no name away from users.
urlpatterns = [
    path("scenarios/", scenario.scenario_list, name="scenario-list"),
    path("scenarios/-/new/", share.new_scenario, name="scenario-new"),
    path("scenarios/-/upload/", share.upload, name="scenario-upload"),
    path("scenarios/<slug:slug>/", include(_one_scenario)),
]
