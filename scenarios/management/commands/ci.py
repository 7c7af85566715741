from scenarios.management import base
from scenarios.management.plain import ci


class Command(base.PlainCommand):
    help = ci.HELP
    module = ci
