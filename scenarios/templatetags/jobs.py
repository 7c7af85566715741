"""Pages of bugs and scenarios have the buttons that start a job, and their views may not import jobs/."""

from django import template

from scenarios.jobs.views.jobs import job_buttons

register = template.Library()
register.simple_tag(job_buttons)
