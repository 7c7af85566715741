"""A repository whose program is a few lines of shell, with a record and a scenario for each bug."""

import json

from tests.support.git import Repository

_SIM = """printf "(sim) "
while read -r line; do case $line in {cases} *) echo "unknown command";; esac; printf "(sim) "; done
"""


class Team:
    """`builds` is a file that gets a line for each build: the commit, and the files that differ from it."""

    def __init__(self, checkout, **settings):
        self.checkout = checkout
        self.repository = Repository.create(checkout.folder)
        self.builds = checkout.folder.parent / "builds"
        self.answers = {}
        make = (
            f"echo $(git rev-parse HEAD; git diff --name-only HEAD) >> {self.builds}; . ./make.sh; cp sim.sh built.sh"
        )
        checkout.configure(**{"make": make, "exec": "sh built.sh", "bugs": "bugs"} | settings)
        checkout.write("make.sh", "")
        checkout.write(".gitignore", "built.sh\nreport.xml\n")

    def commit(self, message, **answers):
        """Each keyword is a command of the program, and the shell that answers it."""
        self.answers |= answers
        cases = "".join(f"{command}) {shell};; " for command, shell in self.answers.items())
        self.checkout.write("sim.sh", _SIM.format(cases=cases))
        return self.repository.commit(message)

    def record(self, bug, **keys):
        front = "".join(
            f"{key}: {json.dumps(value)}\n" for key, value in {"id": bug, "status": "fixed", **keys}.items()
        )
        self.checkout.write(f"bugs/{bug}.md", f"---\n{front}---\n# {bug}: It is wrong\n")

    def guard(self, bug, command, **keys):
        self.record(bug)
        self.checkout.scenario(command, {"run": command, "expect": "right"}, bugs=[bug], **keys)

    def fix(self, bug, command, before="echo wrong", after="echo right"):
        """Commit a bug, and then its fix together with its guard."""
        self.commit(f"Add {command}", **{command: before})
        self.guard(bug, command)
        return self.commit(f"Fix {bug}", **{command: after})

    def built(self):
        return self.builds.read_text().splitlines() if self.builds.exists() else []

    def state(self):
        questions = ("status --porcelain --branch --ignored", "diff", "for-each-ref", "reflog", "worktree list")
        return [self.repository.git(*question.split()) for question in questions]
