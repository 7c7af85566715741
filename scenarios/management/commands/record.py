from scenarios.management import base
from scenarios.management.plain import record


class Command(base.PlainCommand):
    help = record.HELP
    module = record
