from scenarios.management import base
from scenarios.management.plain import runner


class Command(base.PlainCommand):
    help = runner.HELP
    module = runner
