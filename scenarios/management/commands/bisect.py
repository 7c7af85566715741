from scenarios.management import base
from scenarios.management.plain import bisect


class Command(base.PlainCommand):
    help = bisect.HELP
    module = bisect
