import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def test_schemathesis_finds_no_server_error(site):
    token = site.fill()
    # Half the time it asks for things that exist, or it would rarely get past a 404.
    (site.folder / "schemathesis.toml").write_text(
        '[dictionaries.known]\nvalues = ["bug-1800", "bug-1593"]\n[parameters]\n'
        + '"header.Idempotency-Key" = ""\n'  # A key that came twice would stop a request short of its operation.
        + "".join(f'"path.{name}" = {{dictionary = "known", probability = 0.5}}\n' for name in ("slug", "id"))
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.serve()}/api/v1/openapi.json"]
    command += ["--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--max-examples", "25", "--seed", "1"]
    command += ["--header", f"Authorization: Bearer {token}"]
    result = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr
    assert "PATCH /api/v1/bugs/bug-1800 200" in site.log.read_text()
