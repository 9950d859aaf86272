"""Dates and times in their usual spellings, and the keys by which they are compared."""

import re
from contextlib import suppress
from datetime import date

import polars as pl

from tilework.core.errors import InputError
from tilework.io.filters.where.lexer import quote

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH_NAME = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# Anything that starts like a date, even if it cannot be parsed.
DATE_LIKE = rf"(?i)^\d+[-/.]\d+[-/.]\d|\d\W*{MONTH_NAME}(\d|\b)|\b{MONTH_NAME}\W*\d"
_FIELD = f"(?:[0-9]{{1,2}}|{MONTH_NAME})"
_DATE = (
    rf"[0-9]{{4}}[-/.]{_FIELD}[-/.][0-9]{{1,2}}|{_FIELD}[-/. ]{_FIELD}(?:[-/. ]|, )[0-9]{{4}}"
    r"|(?:19|20)[0-9]{2}(?:[-/][0-9]{1,2}|[0-9]{4})?"
)
TIMESTAMP = (
    rf"(?i)^(?:(?P<date>{_DATE})(?:$|T|,? +))?"
    r"(?:(?P<hour>[0-9]{1,2})(?::(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?)? ?(?:(?P<meridiem>[ap])\.?m\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
_UNITS = ["1y", "1mo", "1d", None]  # From the coarsest precision to the finest.
_ORDERS = ["day_first", "month_first"]
_SECOND = 10**9
_TEXT_CURE = "compare it as text, with CAST(... AS VARCHAR)"
_EXCEL_EPOCH = date(1899, 12, 31)  # Some exports of a sheet give a time of day this date.


class Timestamps:
    """Parsed values. Those that are no date or time have nulls.

    Attributes:
        parts: The date in each of the two field orders, `clock` and UTC `offset` in nanoseconds,
            and `precision`, an index into `_UNITS`.
        orders: The field orders in which every date is valid.
    """

    def __init__(self, name: str, values: pl.Series, is_constant: bool) -> None:
        self.name, self.values, self.is_constant = name, values, is_constant
        self.parts = parts = _parse_texts(values) if values.dtype == pl.String else _split(values)
        self.is_valid = parts["precision"].is_not_null()
        has_date = parts["day_first"].is_not_null() | parts["month_first"].is_not_null()
        self.date_count = int(has_date.sum())
        self.orders = [order for order in _ORDERS if parts[order].count() == self.date_count]
        self.is_ambiguous = parts["day_first"].ne_missing(parts["month_first"])
        self.needs_order = bool(parts["needs_order"].filter(has_date).all())
        self.has_clock, self.has_zone = parts["clock"].count() > 0, parts["offset"].count() > 0
        self.precision = max(parts["precision"].drop_nulls().unique(), default=0)

    def get_dates(self, fallback_orders: list[str]) -> pl.Series:
        """`fallback_orders` apply if both field orders are valid and give different dates."""
        orders = self.orders
        if len(orders) == 2 and self.is_ambiguous.any():
            orders = fallback_orders
        if not orders:
            raise self.build_format_error(self.is_ambiguous)
        if 0 < self.date_count < self.is_valid.sum():
            sample = self.values.filter(self.is_valid & self.parts[orders[0]].is_null())[0]
            raise InputError(f"{self.name} mixes dates with times such as {sample!r}; {_TEXT_CURE}")
        return self.parts[orders[0]]

    def build_values(self, as_instants: bool) -> pl.Series:
        """As a Polars temporal type, for use in functions and arithmetic."""
        dates, clock = self.get_dates([]), self.parts["clock"]
        if not self.has_clock or not self.date_count:
            return dates if self.date_count else clock.cast(pl.Time)
        as_instants &= self.parts["offset"].count() == self.is_valid.sum()
        nanoseconds = clock.fill_null(0) - (self.parts["offset"] if as_instants else 0)
        values = dates.cast(pl.Datetime("us")) + (nanoseconds // 1000).cast(pl.Duration("us"))
        return values.dt.replace_time_zone("UTC" if as_instants else None)

    def build_format_error(self, is_offending: pl.Series) -> InputError:
        sample = self.values.filter(is_offending)[0]
        if self.is_constant:
            remedy = "write it as '2024-01-31', '2024-01-31 09:30' or '09:30'"
            return InputError(f"{sample!r} is not an unambiguous date or time; {remedy}")
        if not re.search(DATE_LIKE, sample) or re.match(r"\d{4}", sample):
            return InputError(
                f"{self.name} contains {sample!r}, which is not a date or time; "
                f"{suggest_nullif(self.name, sample)}, or {_TEXT_CURE}"
            )
        call = (
            f"{'STRPTIME' if ':' in sample else 'DATE'}({self.name}, '{_suggest_format(sample)}')"
        )
        return InputError(
            f"{self.name} has dates such as {sample!r}, which don't sort as text; give their "
            f"format, with the fields in the right order, as in {call} > DATE '2020-01-31'"
        )


def suggest_nullif(name: str, sample: str) -> str:
    return f"if it means no value, use NULLIF({name}, {quote(sample)})"


def build_keys(left: Timestamps, right: Timestamps, is_equality: bool) -> list[pl.Series]:
    """Integers that compare as the two sides do, at the precision that both have."""
    as_instants = left.has_zone and right.has_zone
    has_dates = left.date_count > 0 and right.date_count > 0
    keys = []
    for side, other in (left, right), (right, left):
        is_zone_needed = as_instants or (other.is_constant and other.has_zone and side.has_clock)
        if is_zone_needed and side.parts["offset"].count() < side.is_valid.sum():
            sample = str(side.values.filter(side.is_valid & side.parts["offset"].is_null())[0])
            raise InputError(
                f"{side.name} has no time zone in {sample!r}; "
                f"compare it with a time that has none, in place of {other.name}"
            )
        if getattr(side.values.dtype, "time_zone", None) == "UTC" and not other.has_zone:
            raise InputError(
                f"{side.name} is computed in UTC, and {other.name} has no time zone; "
                "give one, as in '2024-01-31 09:30+01:00'"
            )
        if not has_dates and (not side.has_clock or (as_instants and side.date_count)):
            raise InputError(
                f"{side.name} has dates such as {str(side.values.drop_nulls()[0])!r}, and "
                f"{other.name} has none; give a date on both sides"
            )
        # Equality is the same in either field order. Else only another column is evidence.
        is_settled = len(other.orders) == 1 and not (side.is_constant or other.is_constant)
        shares_order = side.needs_order and other.needs_order and (is_equality or is_settled)
        dates = side.get_dates(other.orders if shares_order else _ORDERS * (not has_dates))
        # A literal is never truncated: against a timestamp, a date means midnight, as in SQL.
        unit = None if side.is_constant else _UNITS[other.precision]
        if has_dates and unit and other.precision < side.precision:
            keys.append(_count_nanoseconds(dates.dt.truncate(unit)))
        else:
            keys.append(_build_key(side, dates if has_dates else None, as_instants))
    return keys


def _count_nanoseconds(dates: pl.Series) -> pl.Series:
    day_length = pl.Series([86_400 * _SECOND], dtype=pl.Int128)  # Int64 overflows in 2262.
    return dates.cast(pl.Int32).cast(pl.Int128) * day_length


def _build_key(side: Timestamps, dates: pl.Series | None, as_instants: bool) -> pl.Series:
    clock = side.parts["clock"]
    key = clock if dates is None else _count_nanoseconds(dates) + clock.fill_null(0)
    return key - side.parts["offset"] if as_instants else key


def _split(values: pl.Series) -> pl.DataFrame:
    value, null = pl.col("value"), pl.lit(None, pl.Int64)
    dates = null.cast(pl.Date) if values.dtype == pl.Time else value.dt.date()
    is_zoned = getattr(values.dtype, "time_zone", None)
    offset = value.dt.base_utc_offset() + value.dt.dst_offset()
    return values.to_frame("value").with_columns(
        **dict.fromkeys(_ORDERS, dates),
        clock=null if values.dtype == pl.Date else value.dt.time().cast(pl.Int64),
        offset=offset.dt.total_nanoseconds() if is_zoned else null,
        precision=pl.when(value.is_not_null()).then(2 if values.dtype == pl.Date else 3),
        needs_order=False,
    )


def _parse_texts(texts: pl.Series) -> pl.DataFrame:
    fields = texts.str.extract_groups(TIMESTAMP).struct.unnest()
    # Millions of timestamps have only thousands of distinct dates.
    dates = pl.DataFrame(
        [(text, *_parse_date(text)) for text in fields["date"].drop_nulls().unique()],
        {"date": pl.String, **dict.fromkeys(_ORDERS, pl.Date), "precision": pl.Int8},
        orient="row",
    ).with_columns(needs_order=pl.col("date").str.contains(r"^\d\d?\D\d\d?\D"))
    hour, minute = pl.col("hour").cast(pl.Int64), pl.col("minute").cast(pl.Int64)
    meridiem, zone = pl.col("meridiem").str.to_lowercase(), pl.col("zone")
    hour_of_day = pl.when(hour <= 12).then(hour % 12 + 12 * (meridiem == "p"))
    seconds = (pl.col("second").cast(pl.Float64).fill_null(0) * _SECOND).round().cast(pl.Int64)
    clock = (pl.coalesce(hour_of_day, hour) * 60 + minute.fill_null(0)) * 60 * _SECOND + seconds
    hhmm = zone.str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64, strict=False).fill_null(0)
    offset = hhmm.sign() * (hhmm.abs() // 100 * 60 + hhmm.abs() % 100) * 60 * _SECOND
    is_time = pl.col("date").is_null() & (minute.is_not_null() | meridiem.is_not_null())
    is_valid = is_time | pl.col("precision").is_not_null()
    is_excel_time = (pl.col("day_first") == _EXCEL_EPOCH) & hour.is_not_null()
    return (
        fields.join(dates, on="date", how="left", maintain_order="left")
        .lazy()
        .select(
            pl.when(~is_excel_time.fill_null(False)).then(pl.col(_ORDERS)),
            "needs_order",
            clock=pl.when(is_valid).then(clock),
            offset=pl.when(is_valid & zone.is_not_null()).then(offset),
            precision=pl.when(is_valid & hour.is_not_null()).then(3).otherwise("precision"),
        )
        .collect()
    )


def _parse_date(text: str) -> tuple[date | None, date | None, int | None]:
    """The date if the day precedes the month, the date if it follows, and the precision."""
    fields = re.findall(r"^\d{4}|\d\d" if text.isdigit() else r"\w+", text.casefold())
    numbers = [int(x) if x.isdigit() else _MONTHS.index(x[:3]) + 1 for x in fields]
    if text[:4].isdigit():
        day_first = month_first = _build_date(*numbers)
    else:
        first, second, year = numbers
        day_first, month_first = _build_date(year, second, first), _build_date(year, first, second)
        if not (fields[0] + fields[1]).isdigit():
            day_first = month_first = day_first if fields[0].isdigit() else month_first
    return day_first, month_first, len(fields) - 1 if day_first or month_first else None


def _build_date(year: int, month: int = 1, day: int = 1) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


def _suggest_format(sample: str) -> str:
    """A `strptime` format that fits `sample`, with the day first."""
    has_name = re.search(MONTH_NAME, sample, re.IGNORECASE)
    year = "%Y" if re.search(r"\d{4}", sample.partition(":")[0]) else "%y"
    hour = "%I" if re.search(r"(?i)[ap]m$", sample) else "%H"
    fields = [*(["%d"] if has_name else ["%d", "%m"]), year, hour, "%M", "%S"]
    if len(re.findall(r"\d+", sample)) == 1:
        fields = [year]
    template = re.sub(r"\d+", lambda match: fields.pop(0) if fields else match[0], sample)
    template = re.sub(f"(?i){MONTH_NAME}", lambda x: "%b" if len(x[0]) == 3 else "%B", template)
    return re.sub(r"(?i)(?<!%)[ap]m$", "%p", template)
