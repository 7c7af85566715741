import json

import pytest
from hypothesis import given

from scenarios.cluster import Flag, Value, snapshot
from scenarios.errors import InputError
from scenarios.readers.formats import read_inputs
from scenarios.readers.name_ranges import expand_name
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario
from tests.support.clusters import SAMPLE, documents

HEAD = """slug: s
resources:
  - {name: model, valtype: String}
  - {name: big, valtype: BOOLEAN}
  - {name: n, valtype: numeric}
  - {name: swp, valtype: numeric}
  - {name: mem, valtype: numeric, flags: [xce_resf_consumable]}
workers:
  - name: w
    values:
"""


def value_of(line):
    return next(iter(read_scenario(f"{HEAD}      {line}\n").cluster.workers[0].values.values()))


def refusal(text):
    with pytest.raises(InputError) as caught:
        read_scenario(text, "s.yaml")
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("model: 0700", ("svalue", "0700")),
        ("model: no", ("svalue", "no")),
        ("model: 1.10", ("svalue", "1.10")),
        ("model: {value: 3, wire: FVALUE}", ("fvalue", "3")),
        ("big: Yes", ("bvalue", "true")),
        ("n: 0700", ("fvalue", "700")),
        ("n: 1e3", ("fvalue", "1000")),
        ("n: .NaN", ("fvalue", "nan")),
        ("n: 9007199254740992", ("fvalue", "9007199254740992")),
        ("n: 9007199254740993", ("ivalue64", "9007199254740993")),
        ("n: 9007199254740993.0", ("ivalue64", "9007199254740993")),
        ("n: 18446744073709551615", ("uvalue64", "18446744073709551615")),
        ("mem: 2 TB", ("fvalue", "2199023255552")),
        ("mem: {value: 512G, used: 1.5 GiB}", ("fvalue", "549755813888", "1610612736")),
        ("mem: 19.26 gb", ("fvalue", "20680267530")),
        ("swp: 2 GB", ("fvalue", "2048")),
    ],
)
def test_the_definition_types_a_scalar(line, value):
    assert value_of(line) == Value(*value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("modle: x", "the resource 'modle' is not defined; did you mean 'model'?"),
        ("n: {valu: 1}", "has no key 'valu'; did you mean 'value'?"),
        ("n: {value: 2147483648, wire: ivalue32}", "outside the range of ivalue32"),
        ("n: {value: -1, wire: uvalue64}", "outside the range of uvalue64"),
        ("n: {value: 1.5, wire: ivalue64}", "holds whole numbers"),
        ("n: {value: 9007199254740993, wire: fvalue}", "set the wire tag to ivalue64"),
        ("n: 18446744073709551617", "outside the range of every integer tag"),
        ("n: 1e999", "is not a number"),
        ("n: 1,024", "no commas"),
        ("n: 2 GB", "n has no unit"),
        ("n: {value: 1, used: 1}", "flag it CONSUMABLE"),
        ("n:", "n has no value"),
        ("n: [1]", "one value belongs here"),
        ("big: maybe", "write true or false"),
        ('model: "a\\0b"', "NUL"),
        ("model: @x", "put quotes around text"),
    ],
)
def test_a_bad_value_is_refused_with_file_line_and_mend(line, message):
    error = refusal(f"{HEAD}      {line}\n")
    assert error.startswith("s.yaml, line 11: ")
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}      n: 1\n      n: 2", "line 12: 'n' is already on line 11"),
        (f"{HEAD}  - name: w", "line 11: the worker 'w' is already on line 9"),
        (f"{HEAD}titel: x", "line 11: a scenario has no key 'titel'; did you mean 'title'?"),
        (f"{HEAD}shared: {{n: 1}}", "line 11: n is host-based"),
        (f"{HEAD}---\n{HEAD}", "a second document"),
        ("format:\xa01\nslug: s", "no-break space"),
        ("```yaml\nslug: s\n```", "remove the ``` lines"),
        ("slug: s", "needs `resources`"),
        ("slug: ../s\nresources: []", "cannot be a slug"),
        ("format: 4\nslug: s\nfuture: 1", "a newer file needs a newer xceweb"),
        ("slug: s\nresources:\n\t- name: x", "line 3: this is not valid YAML"),
        ("slug: s\nresources: [{name: a, valtype: numeric, flags: [SHARD]}]", "did you mean 'SHARED'?"),
        ("slug: s\nresources: [{name: a, valtype: numeric, capacity: b}]", "'b' is not defined"),
        ("slug: s\nresources: []\nchecks: [{command: x, masks: ['(']}]", "line 3: the mask"),
        ("slug: s\ntitle: " + "[" * 100_000, "deeper than the limit of 32"),
        (
            "slug: s\na0: &a0 xxxxxxxx\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9)),
            "aliases expand beyond the limit of 64 MB",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    assert message in refusal(text)


def test_a_count_is_refused_before_the_rest_is_read():
    definitions = "".join(f"  - {{name: r{n}, valtype: string}}\n" for n in range(2001))
    assert "line 2003: there are more definitions than the limit of 2,000" in refusal(
        f"slug: s\nresources:\n{definitions}[[["
    )
    workers = "".join(f"  - name: w{n}\n" for n in range(50_001))
    assert "more workers than the limit of 50,000" in refusal(f"slug: s\nworkers:\n{workers}[[[")


def test_values_are_counted_too(monkeypatch):
    monkeypatch.setitem(snapshot.LIMITS, "values", 10)
    assert "line 25: there are more values" in refusal(SAMPLE)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "---\n# mine\n" + text.replace("\n", "  \n\n") + "---\n",
        lambda text: "format: 1.0\n" + text.replace("interval: 30", "interval: 30.0"),
        lambda text: text.replace("valtype:", "Valtype:").replace("slug:", "SLUG:"),
        lambda text: text.replace("[CONSUMABLE, SHARED]", "shared|consumable").replace("[bug-1800]", "bug-1800"),
        lambda text: text[text.index("workers:") :] + text[: text.index("workers:")],
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(resave):
    (reading,) = read_inputs([("s.yaml", resave(SAMPLE).encode())])
    assert reading.document == read_scenario(SAMPLE)


@pytest.mark.parametrize("indent", [None, "\t"])
def test_json_of_the_same_shape_is_read(indent):
    content = {
        "slug": "s",
        "title": "\U0001f600",
        "description": None,
        "resources": [{"name": "n", "valtype": "numeric", "flags": ["GLOBAL"]}],
        "shared": {"n": 2**64 - 1},
    }
    document = read_scenario(json.dumps(content, indent=indent))
    assert (document.title, document.description) == ("\U0001f600", "")
    assert document.cluster.definitions[0].flags == {Flag.GLOBAL}
    assert document.cluster.shared == {"n": Value("uvalue64", "18446744073709551615")}


def test_workers_can_share_values_through_anchors():
    text = (
        HEAD.replace("values:", "values: &same")
        + "      n: 1\n      model: a\n  - {name: v, values: {<<: *same, n: 2}}"
    )
    assert read_scenario(text).cluster.worker("v").values == {"n": Value("fvalue", "2"), "model": Value("svalue", "a")}


@given(documents())
def test_a_scenario_survives_its_file_and_the_second_export_is_the_same(document):
    text = write_scenario(document)
    assert read_scenario(text) == document
    assert write_scenario(read_scenario(text)) == text


@pytest.mark.parametrize("data", [b"", b"hello\n", b"name,cpus\na,4\n", b'{"a": 1}'])
def test_input_in_no_known_format_is_told_what_is_accepted(data):
    (error,) = read_inputs([("x.txt", data)])
    assert "x.txt: this is in no known format; xceweb accepts a scenario file" in str(error)


def test_bytes_that_are_not_utf8_are_refused_with_their_place():
    (error,) = read_inputs([("x.yaml", b"slug: s\ntitle: caf\xe9\n")])
    assert str(error) == "x.yaml, line 2: byte 0xe9 at position 18 is not UTF-8; save the file as UTF-8"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("node[008-010]", ["node008", "node009", "node010"]),
        ("r[1-2]n[1,3]", ["r1n1", "r1n3", "r2n1", "r2n3"]),
        ("gpu[0]", ["gpu[0]"]),
    ],
)
def test_a_range_stands_for_several_names(pattern, names):
    assert expand_name(pattern) == names


@pytest.mark.parametrize("pattern", ["n[5-1]", "n[1-999999999]", "n[1-999][1-999]"])
def test_a_backward_or_huge_range_is_refused(pattern):
    with pytest.raises(InputError, match=r"lower number first|limit of 50,000"):
        expand_name(pattern)
