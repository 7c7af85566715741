"""Every page of a scenario says if git lacks it, and the views of those pages may not import gitea/."""

from django import template

from scenarios.gitea.views.proposing import git_notice

register = template.Library()
register.simple_tag(git_notice)
