from scenarios.management import base
from scenarios.management.plain import repro


class Command(base.PlainCommand):
    help = repro.HELP
    module = repro
