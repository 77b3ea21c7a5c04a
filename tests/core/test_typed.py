"""Options as people type them."""

import pytest
from numpy.testing import assert_allclose

from fair_envs.core.users import normalise_entitlements
from fair_envs.support import typed

ROADS = ("north", "main street", "-23#1", "10:4")
SEVENTY = [
    *("7,1,1,1", "7, 1, 1, 1,", "7 1 1 1", "7;1;1;1", "7:1:1:1", "[7, 1, 1, 1]", "(0.7,0.1,.1,1e-1)", "7e0:1:1:1"),
    *("70%,10%,10%,10%", "70 % 10 % 10 % 10 %", "7/10,1/10,1/10,1 / 10", "north=7,*=1", "North = 7; * = 1"),
    *("north:7 *:1", '{"north": 7, "*": 1}', "north=70%,*=30%", "north=70 %, *=10 %", "north=0.7,*=0.1"),
    *("north=7 main street=1 -23#1=1 10:4=1", "north: 7, Main_Street: 1, -23#1: 1, *: 1"),
    {"north": "70%", "*": "30%"},
]


@pytest.mark.parametrize("given", SEVENTY, ids=str)
def test_entitlements(given):
    assert_allclose(normalise_entitlements(given, ROADS), [0.7, 0.1, 0.1, 0.1])


def test_rounded_percentages_and_numeric_names():
    assert_allclose(normalise_entitlements("33%,33%,33%,0", ROADS), [1 / 3, 1 / 3, 1 / 3, 0])
    assert_allclose(normalise_entitlements('{"2": 3, "1": 1}', ["1", "2"]), [0.25, 0.75])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("north=70%,*=20%", "not 100%"),
        ("70%,10%,10%,5%", "95.0%, not 100%"),
        ("north=70%,*=1", "mix percentages"),
        ("north=0.7,*=0.3", "write 0.1 to share"),
        ({"north": 0.7, "*": 0.3}, "write 0.1 to share"),
        ("0,7 0,3", "decimal commas"),
        ("0,7, 0,3", "decimal commas"),
        ("0,7;0,3", "decimal commas"),
        ("0,7:0,3", "decimal commas"),
        ("north=0,7,*=0,1", "could not read"),
        ("north=7,north=1,*=1", "twice"),
        ("north,*=1", "could not read"),
        ("1/0,1,1,1", "numbers"),
        ("", "could not read"),
    ],
)
def test_doubtful_entitlements_are_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        normalise_entitlements(given, ROADS)


@pytest.mark.parametrize(
    "text", ["100000", "100,000", "100 000", "100_000", "1e5", "1E+05", "100k", "0.1M", "100000.0"]
)
def test_counts(text):
    assert typed.count(text) == 100_000


@pytest.mark.parametrize("text", ["60.000", "1.5", "-5", "1,5", "1e-3", "many", ""])
def test_doubtful_counts_are_refused(text):
    with pytest.raises(ValueError, match="whole number"):
        typed.count(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("TRUE", True),
        ("null", None),
        ('{"a": [true, null], "b": 1e-3}', {"a": [True, None], "b": 0.001}),
        ("{'a': (True, None)}", {"a": (True, None)}),
        ("[north, 7]", ["north", 7]),
        ("64,128", (64, 128)),
        ("60,000", 60_000),
        ("50k", 50_000),
        ("linear-3", "linear-3"),
        ("2way-single-intersection", "2way-single-intersection"),
        (r"C:\new\flows.csv", r"C:\new\flows.csv"),
    ],
)
def test_values(text, value):
    assert typed.literal(text) == value
