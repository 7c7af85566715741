"""What a scenario's programs find around them: folders, files, variables and ports.

They are the same on every machine, and what cannot be is shown by a name, such as `$WORK`.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from scenarios.cluster import Attachment, Document
from scenarios.readers.redaction import redact
from scenarios.readers.scenario_json import cluster_as_json
from scenarios.runner.launch import StartError
from scenarios.runner.reports import reporting_variables
from scenarios.runner.strays import SCENARIO_VARIABLE

# Each variable's folder. No name is the start of another.
_FOLDERS = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "XDG_CACHE_HOME": "cache",
    "XDG_CONFIG_HOME": "config",
    "XDG_DATA_HOME": "data",
    "XDG_STATE_HOME": "state",
    "XDG_RUNTIME_DIR": "run",
}
FOLDERS = ("work", "reports", *_FOLDERS.values())
_PASSWORD = "SCENARIO_PASSWORD"
_PLACEHOLDER = re.compile(r"\{port(?:\.[\w.-]+)?\}|\{secret\.\w+\}|\$WORK\b", re.IGNORECASE)
# A figure elsewhere may equal a port by chance.
_PORT = re.compile(r"(:|\bon |port\W{1,3})(\d{5})\b", re.IGNORECASE)


def stand_in_for(password: str, secrets: dict[str, str]) -> str:
    """Give a password that a person typed a variable in `secrets`, and return the text that a step has in its place."""
    variable = next((name for name, value in secrets.items() if value == password), "")
    if not variable:
        variable = f"{_PASSWORD}_{len(secrets) + 1}" if secrets else _PASSWORD
        secrets[variable] = password
    return f"{{secret.{variable}}}"


class Surroundings:
    """The folders, ports and environment of one play.

    `place` holds all its folders, and its ports are reserved until `held` is closed. `typed_secrets` are the values of
    the variables that its steps have typed so far.
    """

    def __init__(
        self, place: Path, document: Document, inherited: Mapping[str, str], secrets: Sequence[str], held: ExitStack
    ) -> None:
        self.place = place
        self.work = place / "work"
        self.reports = f"{place}/reports"
        self.scenario_file = f"{place}/scenario.json"
        self.typed_secrets: dict[str, str] = {}
        self._held = held
        self._ports: dict[str, str] = {}
        self._paths = {name: f"{place}/{folder}" for name, folder in _FOLDERS.items()}
        self._variables = {**inherited, **self._paths, "PWD": str(self.work)}
        self._document = document
        self._secrets = secrets
        try:
            Path(self.scenario_file).write_bytes(cluster_as_json(document).encode())
            self.write_files(document.files)
        except OSError as error:
            raise StartError(f"the files of {document.slug} cannot be written: {error.strerror}") from None

    def write_files(self, attachments: Sequence[Attachment]) -> None:
        for attachment in attachments:
            assert attachment.data is not None
            path = self.work / attachment.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(attachment.data)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return the variables of a program whose own are `env`."""
        variables = self._variables | {name: self.filled(value) for name, value in env.items()}
        return variables | reporting_variables(variables, self.reports) | {SCENARIO_VARIABLE: self.scenario_file}

    def filled(self, text: str) -> str:
        """Put the ports, the secrets and the folder's path in place of their names."""
        return _PLACEHOLDER.sub(self._value_of, text) if "{" in text or "$" in text else text

    def _value_of(self, found: re.Match[str]) -> str:
        if found[0].startswith("$"):
            return str(self.work) if found[0] == "$WORK" else found[0]
        name = found[0].lower()
        if name.startswith("{secret."):
            return self.typed_secrets.get(found[0].removeprefix("{secret.").removesuffix("}"), found[0])
        if name not in self._ports:
            from scenarios.runner.ports import reserve_port

            self._ports[name] = str(reserve_port(self._held))
        return self._ports[name]

    def cleaned(self, lines: Sequence[str]) -> tuple[str, ...]:
        """Return output without secrets, and with names in place of our paths and ports."""
        if not lines:
            return ()
        text = "\n".join(lines)
        if str(self.place) in text:
            for name, path in {"WORK": str(self.work), **self._paths}.items():
                text = text.replace(path, f"${name}")
            text = text.replace(str(self.place), "$WORK/..")
        if self._ports:
            names = {port: name for name, port in self._ports.items()}
            text = _PORT.sub(lambda found: found[1] + names.get(found[2], found[2]), text)
        # A value that the scenario itself spells out is no secret of this machine's, and must still match.
        secrets = [secret for secret in self._secrets if secret in text and secret not in self._spelled_out]
        if self.typed_secrets:
            secrets = sorted([*secrets, *self.typed_secrets.values()], key=len, reverse=True)
        return tuple(redact(text, secrets).split("\n"))

    @cached_property
    def _spelled_out(self) -> str:
        return repr((self._document.steps, self._document.checks, self._document.cluster))
