"""`Condition`: typed comparisons on dictionary-encoded columns."""

import operator
import random
import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tilework.core.errors import InputError
from tilework.io.filters.where import Condition

PLUS_ONE = timezone(timedelta(hours=1))
TABLE = {
    "qty": ["3", "12", "NA", None],
    "price": ["2.50", "10", "0.1", "7"],
    "cents": ["2.50", "10.00", "0.10", None],
    "version": ["3.1", "3.10", "3.9", "250"],
    "broken": ["1", "#DIV/0!", "2", None],
    "fiscal": ["2010-11", "2023-24", "2024-25", None],
    "comma": ["2,5", "10", "0,125", None],
    "code": ["007", "7", "10", "12"],
    "mixed": ["10", "POST", "2.50", None],
    "name": ["ann", "Bob", "o'x", None],
    "day": ["2024-01-31", "2024-02-01", "2023-12-01", None],
    "loose": ["2024/1/9", "2024/10/1", "2024/2/1", None],
    "stamp": ["2024-01-31 09:30:00", "2024-02-01 00:00:00", "2024-01-31T00:00", "NA"],
    "zoned": ["2024-01-31 23:30:00-05:00", "2024-02-01 00:30:00+01:00", "2024-01-31T10:00Z", None],
    "unsettled": ["01/05/2024", "02/05/2024", "01/06/2024", "NA"],
    "settled": ["13/05/2024", "02/05/2024", "1/5/2024", None],
    "clock": ["9:30", "10:15:01", "2:00 PM", "12:00 AM"],
    "excel": ["1899-12-31 09:30:00", "1899-12-31 13:30:05", None, None],
    "quarter": ["2024-Q1", "2023-Q4", "2024-Q3", None],
    "flag": ["True", "false", "TRUE", None],
    "bit": ["0", "1", "1", "0"],
    "big": [str(2**53), str(2**53 + 1), str(10**40), str(10**40 + 1)],
    "empty": [None] * 4,
    "Unit Price": ["1", "2", "3", "4"],
}


def select_records(text, table):
    condition = Condition(text, list(table))
    values_of = {name.casefold(): values for name, values in table.items()}
    columns = {}
    for name in condition.column_names:
        code_of = {}
        codes = [code_of.setdefault(x, len(code_of)) for x in values_of[name.casefold()]]
        columns[name] = np.array(codes, np.int32), list(code_of)
    is_kept = condition.evaluate(columns)
    assert (is_kept.dtype, len(is_kept)) == (np.bool_, len(codes))
    return np.flatnonzero(is_kept).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Numbers and identifiers.
        ("qty > 2", [0, 1]),
        ("qty > '10'", [1]),
        ("'10' > qty", [0]),
        ("cents = '2.5'", [0]),
        ("CAST(version AS VARCHAR) = '3.10'", [1]),
        ("fiscal >= '2023-24'", [1, 2]),
        ("qty IN (3, 5)", [0]),
        ("bit NOT IN ('1', '2')", [0, 3]),
        ("name NOT IN ('ann', 'bob')", [1, 2]),
        ("comma < 2.6", [0, 2]),
        ("code = '007'", [0]),
        ("code = '7'", [1]),
        ("code = 7", [0, 1]),
        ("mixed IN (10, 'POST')", [0, 1]),
        (f"big = {2**53 + 1}", [1]),
        (f"big = '{10**40 + 1}'", [3]),
        (f"big > {10**40}", [3]),
        ("price > qty", []),
        ('"Unit Price" < 2 OR `Unit Price` > 3', [0, 3]),
        # Dates and times.
        ("stamp <= '2024-01-31'", [0, 2]),
        ("stamp > DATE '2024-01-31'", [1]),
        ("'2024/1/31' = stamp", [0, 2]),
        ("stamp IN ('2024-01-31', '2020-01-01')", [0, 2]),
        ("stamp NOT BETWEEN '2024-01-01' AND '2024-01-31'", [1]),
        ("day < '2024-01-31 12:00'", [0, 2]),
        ("day <= '2024-01'", [0, 2]),
        ("day >= '2024'", [0, 1]),
        ("day = '20240131'", [0]),
        ("day = 'pending'", []),
        ("loose < DATE '2024/3/1'", [0, 2]),
        ("stamp = day", [0, 1]),
        ("settled > '2024-05-01'", [0, 1]),
        ("unsettled = '1/5/2024'", [0]),
        ("unsettled > settled", [2]),
        ("clock < TIME '12:00'", [0, 1, 3]),
        ("clock BETWEEN '9am' AND '14:00'", [0, 1, 2]),
        ("excel < '12:00'", [0]),
        ("stamp < '9:00'", [1, 2]),
        ("zoned = '2024-01-31'", [0, 2]),
        ("zoned > TIMESTAMP '2024-02-01 00:00:00+00:00'", [0]),
        # Text and Booleans.
        ("name < 'b'", [0, 1]),
        ("mixed < 'A'", [0, 2]),
        ("quarter >= '2024-Q1'", [0, 2]),
        ("name = 'o''x' -- select", [2]),
        ("name != 'select'", [0, 1, 2]),
        ("code LIKE '0%' AND code > 3", [0]),
        ("CAST(code AS VARCHAR) > '10'", [1, 3]),
        ("flag = true", [0, 2]),
        ("flag = 'TRUE'", [0, 2]),
        ("NOT flag", [1]),
        ("flag IS NOT TRUE", [1, 3]),
        ("bit AND NOT flag", [1]),
        # Empty cells.
        ("qty != 3", [1]),
        ("qty != '3'", [1, 2]),
        ("name NOT IN ('ann')", [1, 2]),
        ("qty NOT IN (3, NULL)", []),
        ("name IS DISTINCT FROM 'ann'", [1, 2, 3]),
        ("qty <=> NULL", [2, 3]),
        ("qty IS NULL", [2, 3]),
        ("empty > 3 OR empty < 'x' OR empty > '2024-01-31' OR YEAR(empty) = 1", []),
        # Expressions, which Polars computes.
        ("qty + price > 10", [1]),
        ("qty > AVG(qty)", [1]),
        ("COUNT(*) OVER (PARTITION BY code) > 1", []),
        ("COALESCE(qty, 0) + COALESCE(price, 0) > 6", [1, 3]),
        ("code || 'x' = '007x'", [0]),
        ("LOWER(name) IN ('bob', 'ann')", [0, 1]),
        ("name ~* '^b' OR name ^@ 'a'", [0, 1]),
        ("POSITION('n' IN name) > 0", [0]),
        ("CASE WHEN qty > '10' THEN 1 ELSE 0 END = 1", [1]),
        ("CASE stamp WHEN '2024-01-31' THEN true END", [0, 2]),
        ("DATE(unsettled, '%d/%m/%Y') > DATE '2024-05-20'", [2]),
        ("DATE(zoned) = '2024-01-31'", [0, 2]),
        ("EXTRACT(hour FROM zoned) = 23", [0]),
        ("zoned = MAX(zoned)", [0]),
        ("stamp - day > INTERVAL '1 hour'", [0, 2]),
        ("day + INTERVAL '1 day' > '2024-02-01'", [1]),
        ("qty > 5 OR 1 = 0", [1]),
    ],
)
def test_conditions_on_text(text, expected):
    assert select_records(text, TABLE) == expected


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        ([1, 2.5, None, Decimal("10.10")], "x > '2'", [1, 3]),
        ([2**64, 2**64 + 1, 0.5], f"x = {2**64 + 1}", [1]),
        ([7, "007", "POST"], "x = '7'", [0]),
        (["SEPT9", "2024-03-01"], "x = 'SEPT9'", [0]),
        (["1.2", "1.3"], "x IN ('1.2', '1.2.3')", [0]),
        ([True, False, None], "NOT x", [1]),
        ([date(2024, 1, 31), datetime(2024, 1, 31, 9), date.max], "x <= '2024-01-31'", [0, 1]),
        ([datetime(2024, 2, 1, 0, 30, tzinfo=PLUS_ONE)], "x >= '2024-02-01'", [0]),
        ([pd.Timestamp("2024-01-31 09:00:00.000000001")], "x > '2024-01-31 09:00'", [0]),
        ([time(9, 30), time(13)], "x < '12:00'", [0]),
        ([timedelta(1), timedelta(3)], "x > INTERVAL '2 days'", [1]),
        ([], "x > 1 AND x LIKE 'a%' OR x < '2024-01-31' OR LOWER(x) = 'a'", []),
    ],
)
def test_conditions_on_typed_labels(values, text, expected):
    assert select_records(text, {"x": values}) == expected


@pytest.mark.parametrize(
    "name",
    [
        "user",
        "order",
        "group",
        "date",
        "time",
        "end",
        "from",
        "select",
        "table",
        "values",
        "case",
        "in",
        "interval",
    ],
)
def test_column_named_like_a_keyword(name):
    table = {name.title(): ["1", "2", "3"], "day": ["2024-01-31"] * 3}
    for text in [
        f"{name} = 2",
        f"(2 = {name.upper()})",
        f"({name} IN (2)) AND day = DATE '2024-01-31'",
        f"CASE WHEN {name} BETWEEN 2 AND 2 THEN {name} END * 2 = 4",
        f"ABS({name}) = 2 AND EXTRACT(year FROM CAST(day AS date)) = 2024",
    ]:
        assert select_records(text, table) == [1], text


def test_column_names_keep_their_spelling():
    condition = Condition("USER = 'a' AND qty > \"x y\" OR qty < unknown_name", ["user", "Qty"])
    assert condition.column_names == ["USER", "qty", "x y", "unknown_name"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("qty > 0 0", "unexpected token '0'"),
        ("qty > 0 nd", "ends in 'nd'"),
        ("qty >> 1", ">>.*column 1"),
        ("name = 'x", "' is unmatched"),
        ("qty", "not true or false"),
        ("'qty' = 'x'", "names no column"),
        ("__import__('os')", "unsupported function"),
        ("qty IN (SELECT 1)", "leave out the query"),
        ("qty IN (/* */ FROM read_csv('absent.csv'))", "leave out the query"),
        ("qty = read_csv('absent.csv')", "unsupported function"),
        ("mixed > 10", "mixed contains text, such as 'POST'"),
        ("mixed > '10'", "mixed contains text, such as 'POST'"),
        ("version = '3.10'", "version has '3.1', which equals '3.10' only as a number"),
        ("broken > 0", "NULLIF"),
        ("price != '2.5'", "price has '2.50'"),
        ("mixed = '2.5'", "mixed contains text, such as 'POST'"),
        ("mixed + mixed > 3", "computed on text"),
        ("qty > 'abc'", "'abc' is not a number"),
        ("qty > '1,200'", "'1,200' is not a number"),
        ("qty = '2024-01-31'", "'3', which is not a date"),
        ("day > 2024-01-31", "with a quoted one"),
        ("day > '2024-02-30'", "not an unambiguous date"),
        ("day < '12:00'", "give a date on both sides"),
        ("unsettled > '01/05/2024'", "don't sort as text"),
        ("unsettled > '31/01/2024'", "don't sort as text"),
        ("unsettled = '2024-05-01'", "don't sort as text"),
        ("DATE(unsettled) > '2024-05-01'", "don't sort as text"),
        ("settled > '01/05/2024'", "not an unambiguous date"),
        ("stamp > '2024-01-31 09:00Z'", "stamp has no time zone"),
        ("MAX(zoned) > '2024-01-31'", "computed in UTC"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message) as error:
        select_records(text, TABLE)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("values", "text", "message"),
    [
        (["Jan", "Apr"], "x < 'Mar'", "as text"),
        (["$3", "$12"], "x = '3'", "REPLACE"),
        (["2024-01-31", "09:30"], "x > '2024-01-01'", "mixes dates with times"),
        ([("a", "b")], "x = 'a'", "contains lists"),
    ],
)
def test_errors_in_values(values, text, message):
    with pytest.raises(InputError, match=message):
        select_records(text, {"x": values})


@pytest.mark.parametrize(
    ("values", "comparison"),
    [
        (["3", "1,200"], "> '10'"),
        (["$3", "$1,200.50"], "> '10'"),
        (["3,5 €", "1.200,50 €"], "> 10"),
        (["3", "1'200"], "> 10"),
        (["unknown", "12"], "> 10"),
        (["pending", "2024-02-01"], "> '2024-01-31'"),
        (["01/02/2024", "01/03/2024", "NA"], "> '2024-02-15'"),
        (["1/2/2024 8:26", "1/2/2024 13:05"], "> '2024-02-01 12:00'"),
        (["31-Jan-24", "01-Feb-24"], "> '2024-01-31'"),
        (["31.01.24", "01.02.24"], "= '2024-02-01'"),
    ],
)
def test_following_the_advice_gives_the_right_result(values, comparison):
    operand = "x"
    for _ in range(3):
        try:
            selected = select_records(f"{operand} {comparison}", {"x": values})
            break
        except InputError as error:
            remedy = re.search(r"(?:use|as in) ([A-Z]+\(.*?\))(?:;|, or| >)", str(error))
            operand = remedy[1]
    assert selected == [1]


def spell_number(rng, value):
    return rng.choice([str(value), f"{value:.3f}", f"{value:e}", value])


def spell_time(rng, value):
    twelve_hours = f"{value.hour % 12 or 12}:{value:%M:%S} {'PM' if value.hour > 11 else 'am'}"
    return rng.choice([f"{value:%H:%M:%S}", f"{value.hour}:{value:%M:%S}.000", twelve_hours])


def spell_date(rng, value):
    unpadded = f"{value.year}/{value.month}/{value.day}"
    return rng.choice([f"{value:%Y-%m-%d}", unpadded, f"{value:%d %b %Y}", f"{value:%B %d, %Y}"])


def spell_timestamp(rng, value):
    separate = f"{spell_date(rng, value)} {spell_time(rng, value)}{value:%z}"
    return rng.choice([value.isoformat(), separate, value, pd.Timestamp(value)])


def generate_number(rng):
    return Decimal(rng.choice([0, 0, 2**53, 10**20]) + rng.randint(-9, 9)) / rng.choice([1, 4])


def generate_timestamp(rng):
    return datetime(2024, 9, 29) + timedelta(minutes=330 * rng.randrange(20))


def generate_zoned(rng):
    zone = timezone(timedelta(minutes=rng.choice([-210, 0, 60, 345])))
    return generate_timestamp(rng).replace(tzinfo=UTC).astimezone(zone)


# How to generate a value, and how to spell it.
TYPES = {
    "number": (generate_number, spell_number),
    "time": (lambda rng: generate_timestamp(rng).time(), spell_time),
    "date": (lambda rng: generate_timestamp(rng).date(), spell_date),
    "timestamp": (generate_timestamp, spell_timestamp),
    "zoned": (generate_zoned, spell_timestamp),
}
OPERATORS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne}


@pytest.mark.parametrize(
    ("left_type", "right_type", "get_key"),
    [
        *((name, name, lambda value: value) for name in TYPES),
        ("timestamp", "date", datetime.date),
        ("zoned", "date", datetime.date),
        ("zoned", "time", datetime.time),
        ("zoned", "timestamp", lambda value: value.replace(tzinfo=None)),
    ],
)
def test_agrees_with_python(left_type, right_type, get_key):
    rng = random.Random(17)
    (generate_left, spell_left), (generate_right, spell_right) = TYPES[left_type], TYPES[right_type]
    for _ in range(5):
        lefts, rights = zip(
            *[(generate_left(rng), generate_right(rng)) for _ in range(40)], strict=True
        )
        # As text, because equal instants in different zones would share one label.
        table = {
            "a": [*(str(spell_left(rng, value)) for value in lefts), None],
            "b": [*(str(spell_right(rng, value)) for value in rights), None],
        }
        constants = rights[:1] * len(lefts)
        for symbol, function in OPERATORS.items():
            # A quoted number is ambiguous in an equality if the column has other spellings of it.
            is_unquoted = right_type == "number" and function in (operator.eq, operator.ne)
            literal = str(rights[0]) if is_unquoted else f"'{table['b'][0]}'"
            keys = list(map(get_key, lefts))
            for text, outcomes in [
                (f"a {symbol} b", map(function, keys, rights)),
                (f"a {symbol} {literal}", map(function, keys, constants)),
                (f"{literal} {symbol} a", map(function, constants, keys)),
            ]:
                assert select_records(text, table) == np.flatnonzero(list(outcomes)).tolist(), text
