from scenarios.management import base
from scenarios.management.plain import prove


class Command(base.PlainCommand):
    help = prove.HELP
    module = prove
