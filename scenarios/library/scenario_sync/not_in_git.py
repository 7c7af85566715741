"""Which scenarios say something that the main line's files do not, so that CI does not run it."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from scenarios.core.actor import Via
from scenarios.library.models.pull_requests import ScenarioPull
from scenarios.library.models.scenarios import Scenario, ScenarioVersion


def not_in_git() -> QuerySet[Scenario]:
    """Return the scenarios whose current version was made or edited here, and has not been merged."""
    from_ci = Q(number=F("scenario__taken_number"))
    merged = Q(scenario__pull__state=ScenarioPull.State.MERGED, number=F("scenario__pull__version"))
    merged &= Q(number__gt=F("scenario__taken_number"))
    # Until CI has sent a scenario, its latest import stands for its file, unless that had to be proposed.
    imports = ScenarioVersion.objects.filter(scenario=OuterRef("scenario"), is_aside=False).exclude(via=Via.PAGE)
    imported = Q(scenario__sent_number=0, number=Subquery(imports.order_by("-number").values("number")[:1]))
    imported &= Q(scenario__pull=None) | Q(scenario__pull__version__lt=F("number"))
    says_the_same = Q(pk=OuterRef("pk")) | (Q(digest=OuterRef("digest")) & ~Q(digest=""))
    in_git = ScenarioVersion.objects.filter(from_ci | merged | imported, says_the_same, scenario=OuterRef("scenario"))

    current = ScenarioVersion.objects.filter(scenario=OuterRef("pk"), number=OuterRef("version_number"))
    ahead = Exists(current.filter(~Exists(in_git)))
    return Scenario.objects.filter(ahead, archived=False, is_proposed=False).order_by("slug")
