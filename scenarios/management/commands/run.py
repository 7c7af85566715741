from scenarios.management import base
from scenarios.management.plain import run


class Command(base.PlainCommand):
    help = run.HELP
    module = run
