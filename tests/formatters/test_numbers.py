import pytest

from scenarios.cluster import Definition, Units, ValType
from scenarios.formatters.numbers import amount, size


def printed(name, number, units="both", **options):
    return amount(Definition(name, ValType.NUMERIC, **options), number, Units(units))


@pytest.mark.parametrize(
    ("units", "maxmem", "swp"),
    [
        ("both", "33182072832.000000 (30.90 GB)", "2048.000000 (2.00 GB)"),
        ("raw", "33182072832.000000", "2048.000000"),
        ("human", "30.90 GB", "2.00 GB"),
    ],
)
def test_each_units_mode_prints_bytes_and_megabytes(units, maxmem, swp):
    assert printed("maxmem", 33182072832, units) == maxmem
    assert printed("swp", 2048, units) == swp


@pytest.mark.parametrize("name", ["mem", "tmp", "maxmem", "maxswap", "maxtmp"])
def test_these_names_are_bytes(name):
    assert printed(name, 2048) == "2048.000000 (2.00 KB)"


@pytest.mark.parametrize("name", ["slots", "licenses", "gpu_licenses", "MEM", "anything"])
def test_other_names_have_no_unit(name):
    assert printed(name, 2048, "human") == "2048.000000"


def test_a_definitions_own_unit_overrides_its_name():
    assert printed("mem", 2048, unit="none") == "2048.000000"
    assert printed("mem", 2048, unit="megabytes") == "2048.000000 (2.00 GB)"


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0, "0 B"),
        (1, "1 B"),
        (512, "512 B"),
        (1024, "1.00 KB"),
        (1048575, "1.00 MB"),
        (-1536, "-1.50 KB"),
        (80 * 1024**4, "80.00 TB"),
        (1024**5, "1.00 PB"),
        (2**64 - 1, "16.00 EB"),
    ],
)
def test_sizes_are_scaled_by_1024(number, text):
    assert size(number) == text


@pytest.mark.parametrize("units", list(Units))
@pytest.mark.parametrize("text", ["nan", "inf", "-inf"])
def test_what_is_not_finite_has_no_scaled_form(text, units):
    assert printed("mem", float(text), units) == text


def test_a_64_bit_integer_keeps_every_digit():
    assert printed("serial", 18446744073709551615) == "18446744073709551615.000000"
