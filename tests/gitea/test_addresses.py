import pytest

from scenarios.gitea.config import Config


@pytest.mark.parametrize(
    ("path", "ending"),
    [
        ("src/sim.c", "src/sim.c"),
        ("./sim.c:120-130", "sim.c#L120"),
        ("a#b%.c", "a%23b%25.c"),
        ("../../other/sim.c", None),
        ("/etc/xce.conf", None),
        ("src/*.c", None),
        ("the scheduler", None),
    ],
)
def test_only_a_path_in_the_repository_links_to_gitea(path, ending):
    url = Config("https://git.example.org", "xce/sim", "token").file_url(path, "main")
    assert url == (f"https://git.example.org/xce/sim/src/branch/main/{ending}" if ending else "")
