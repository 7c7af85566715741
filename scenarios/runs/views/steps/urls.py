from django.urls import path

from scenarios.library.views import edit
from scenarios.runs.views.steps import editors, page

urlpatterns = [
    path("scenarios/<slug:slug>/steps/", page.steps_page, name="steps"),
    path("scenarios/<slug:slug>/edit/step/", edit.edit, {"part": editors.StepEditor}, name="edit-step"),
    path("scenarios/<slug:slug>/edit/running/", edit.edit, {"part": editors.RunningEditor}, name="edit-running"),
]
