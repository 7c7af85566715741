from scenarios.management import base
from scenarios.management.plain import import_tests


class Command(base.PlainCommand):
    help = import_tests.HELP
    module = import_tests
