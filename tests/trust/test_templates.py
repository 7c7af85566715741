import re
from pathlib import Path

TEMPLATES = Path(__file__).parents[2] / "templates"
KEEPS_SPACE = re.compile(r"<(textarea|pre)\b(?:\{%.*?%\}|[^>])*>(.*?)</\1>", re.DOTALL)


def test_indenting_a_template_cannot_add_to_anyones_text():
    """Inside these elements, write a line break as `&#10;`."""
    insides = []
    for path in TEMPLATES.rglob("*.html"):
        insides += [(path.name, inside) for _, inside in KEEPS_SPACE.findall(path.read_text())]
    assert insides
    assert [(name, inside) for name, inside in insides if "\n" in inside] == []
