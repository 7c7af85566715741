"""Words and addresses for the issues and links that a view has read."""

from django import template
from django.conf import settings

from scenarios.gitea import plan
from scenarios.gitea.config import Config
from scenarios.gitea.decision import Move, status_for
from scenarios.gitea.models.issues import Issue, IssueLink

register = template.Library()


@register.simple_tag
def gitea_sign_in() -> bool:
    return bool(settings.SOCIALACCOUNT_PROVIDERS)


@register.filter
def issue_url(config: Config, issue: Issue) -> str:
    return config.issue_url(issue.number)


@register.filter
def in_conflict(link: IssueLink) -> bool:
    return plan.move_for(link) == Move.CONFLICT


@register.filter
def status_meant(issue: Issue) -> str:
    return status_for(issue.state, issue.labels)
