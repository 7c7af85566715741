"""Scenarios for tests: a small one with one of everything, generated ones, and large ones."""

from hypothesis import strategies as st

from scenarios.cluster import Check, Cluster, Definition, Document, Flag, Match, Unit, Units, ValType, Value, Worker
from scenarios.cluster.values import INTEGER_RANGES

SAMPLE = """\
slug: sample
bugs: [bug-1800]
resources:
  - {name: type, valtype: string}
  - {name: bigmem, valtype: boolean}
  - {name: cpus, valtype: numeric, flags: [BUILTIN], desc: Processors}
  - {name: r1m, valtype: numeric, flags: [DYNAMIC]}
  - {name: maxmem, valtype: numeric}
  - {name: slots, valtype: numeric, flags: [CONSUMABLE]}
  - {name: mem, valtype: numeric, flags: [DYNAMIC, CONSUMABLE]}
  - {name: odd, valtype: numeric}
  - {name: licenses, valtype: numeric, flags: [CONSUMABLE, SHARED], desc: Floating solver licences}
  - {name: scratch, valtype: numeric, flags: [GLOBAL, CONSUMABLE], unit: bytes, interval: 30}
workers:
  - name: pc13v
    values:
      type: X86_64
      bigmem: true
      cpus: 16
      r1m: 0.25
      maxmem: 33182072832
      slots: {value: 16, used: 4}
      mem: {value: 20684476416, used: 87960930222080}
      odd: {value: 7, wire: xvalue}
  - name: pc9v
    values:
      type: AARCH64
      cpus: 8
      maxmem: 900 MB
      licenses: {value: 10, used: 3}
shared:
  licenses: {value: 10, used: 3}
  scratch: {value: 2 TB, used: 512 GB}
checks:
  - command: info worker pc13v
"""

texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=20) | st.sampled_from(
    [
        "0700",
        "no",
        "1.10",
        "null",
        "~",
        "",
        " a ",
        "a: b",
        "# c",
        "x\ny\n",
        "x\n\n",
        " x\ny",
        "<<",
        "\U0001f600",
        "0.00",
    ]
)
names = st.sampled_from(["mem", "swp", "maxmem", "slots", "a.b@c:d/e[0]", "no", "<<", "0", "队列", "a b"])
floats = st.floats().map(Value.of)
integers = st.one_of(
    st.integers(span[0], span[-1]).map(lambda number, wire=wire: Value.of(number, wire=wire))
    for wire, span in INTEGER_RANGES.items()
)
non_numerics = (texts | st.booleans()).map(Value.of) | texts.map(lambda text: Value("xvalue", text))
definitions = st.builds(
    Definition,
    name=names,
    valtype=st.sampled_from(ValType),
    flags=st.frozensets(st.sampled_from(Flag)),
    desc=texts,
    interval=st.integers(0, 1000),
    unit=st.none() | st.sampled_from(Unit),
)


@st.composite
def values_for(draw, definition):
    value = draw(floats | integers | non_numerics)
    return value._replace(used_text=draw(floats).text) if definition.consumable and draw(st.booleans()) else value


@st.composite
def documents(draw):
    defined = draw(st.lists(definitions, unique_by=lambda each: each.name, max_size=5))

    def some_values(candidates):
        return {each.name: draw(values_for(each)) for each in candidates if draw(st.booleans())}

    workers = [Worker(name, some_values(defined)) for name in draw(st.lists(names, unique=True, max_size=3))]
    checks = st.builds(
        Check,
        command=st.sampled_from(["info worker all", "info job 7"]),
        match=st.sampled_from(Match),
        units=st.sampled_from(Units),
        known_open=st.booleans(),
        baseline=st.none() | texts,
        masks=st.sampled_from([(), (r"\d+:\d\d", "id=[a-f]+")]),
    )
    return Document(
        "generated",
        draw(texts),
        draw(texts),
        tuple(draw(st.lists(st.sampled_from(["bug-1", "BUG-2~2"]), unique=True))),
        Cluster(defined, workers, some_values(each for each in defined if each.cluster_wide)),
        tuple(draw(st.lists(checks, max_size=2))),
    )


def large_scenario(slug, workers):
    """A scenario file of 40 resources, in which nearly every figure differs from worker to worker."""
    kinds = {"type": "string", "maxmem": "numeric", "mem": "numeric, flags: [CONSUMABLE]"}
    kinds |= {f"label{n}": "string" for n in range(5)} | {f"has{n}": "boolean" for n in range(6)}
    kinds |= {f"pool{n}": "numeric, flags: [CONSUMABLE]" for n in range(8)}
    kinds |= {f"disk{n}": "numeric, unit: bytes" for n in range(6)}
    kinds |= {f"load{n}": "numeric, flags: [DYNAMIC]" for n in range(12)}
    lines = [f"slug: {slug}", "resources:", *(f"  - {{name: {name}, valtype: {kind}}}" for name, kind in kinds.items())]
    lines.append("workers:")
    for number in range(workers):
        spread = number * 7919 % 10007
        lines += [f"  - name: node{number:05}", "    values:", "      type: X86_64", f"      maxmem: {2**37 + spread}"]
        lines.append(f"      mem: {{value: {spread * 2**22}, used: {(10007 - spread) * 2**22}}}")
        lines += (f"      label{n}: rack{spread % 40}-{n}" for n in range(5))
        lines += (f"      has{n}: {'true' if spread >> n & 1 else 'false'}" for n in range(6))
        lines += (f"      pool{n}: {{value: 128, used: {(spread + n) % 128}}}" for n in range(8))
        lines += (f"      disk{n}: {spread * 10**8 + n}" for n in range(6))
        lines += (f"      load{n}: {(spread + n) / 100}" for n in range(12))
    return "\n".join(lines) + "\n"
