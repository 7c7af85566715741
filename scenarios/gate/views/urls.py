from django.urls import path

from scenarios.gate.views import actions, page

urlpatterns = [
    path("builds/<int:pk>/gate/", page.gate_page, name="gate"),
    path("builds/<int:pk>/gate.md", page.markdown_file, name="gate-markdown"),
    path("builds/<int:pk>/gate/waive/", actions.waive, name="gate-waive"),
    path("builds/<int:pk>/gate/waivers/<int:number>/withdraw/", actions.withdraw, name="gate-withdraw"),
    path("builds/<int:pk>/gate/retire/", actions.retire, name="gate-retire"),
    path("builds/<int:pk>/gate/proven/", actions.proven, name="gate-proven"),
]
