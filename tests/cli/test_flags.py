import math
import shlex
from pathlib import Path

import pytest

import tilework as tw
from tilework.cli.flags import FlagFormatter, rename_parameters
from tilework.core.errors import InputError, Message, Parameter, Suggestion, logger


def test_errors_name_the_flag_that_was_given(run_command):
    arguments = "mine", "data.csv", "--min-count", 1, "--without"
    assert "--without has items that the data lacks" in run_command(*arguments, "z", status=2).err
    assert (
        "--include and --without both"
        in run_command(*arguments, "a", "--include", "a", status=2).err
    )
    Path("data.svg").write_text("a,b\n")
    assert (
        "--plot would overwrite"
        in run_command("tradeoff", "data.svg", "--plot", "data.svg", status=2).err
    )


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (Parameter("min_count", 3), "--min-count"),
        (Parameter("header", False), "--header"),
        (Suggestion("header", True), "--header"),
        (Suggestion("header", False), "--no-header"),
        (Suggestion("row", 0), "--row 0"),
        (Suggestion("row", [0, 1]), "--row 0 --row 1"),
        (Suggestion("min_count", math.inf), "--min-count inf"),
        (Suggestion("split", ";"), "--split ';'"),
        (Suggestion("split", {"Authors": ";"}), "--split 'Authors=;'"),
        (Parameter("pairs"), "`pairs`"),
        (Suggestion("min_count", False), "`min_count=False`"),
    ],
)
def test_parameter_is_formatted_as_a_flag_if_the_command_has_one(parameter, expected):
    formatter = FlagFormatter({"--min-count", "--header", "--no-header", "--row", "--split"})
    assert (
        formatter.format_message(Message("set `row` or ", parameter)) == f"set `row` or {expected}"
    )


def test_suggested_flags_parse_back_to_the_value(run_command, monkeypatch):
    suggested = {"row": [0, "first name"], "split": {"tags": "'"}, "header": False, "comment": "#"}

    def read_or_suggest(file, **arguments):
        if arguments != suggested:
            raise InputError(*(Message(Suggestion(*entry), " ") for entry in suggested.items()))
        return tw.as_transactions([["a"]])

    monkeypatch.setattr("tilework.io.reading.read", read_or_suggest)
    error = run_command("describe", "data.csv", status=2).err
    run_command("describe", "data.csv", *shlex.split(error.removeprefix("tilework: ")))


def test_notices_name_flags_and_keep_their_text(run_command, monkeypatch):
    def log_notices(data):
        logger.warning(Message("100% of `row`: ", Parameter("row"), ", ", Parameter("max_tiles")))
        logger.warning("plain `%s`", "row")

    monkeypatch.setattr("tilework.api.description.describe", log_notices)
    notices = run_command("describe", "data.csv").err.splitlines()[-2:]
    assert notices == ["100% of `row`: --row, `max_tiles`", "plain `row`"]


def test_backticks_in_labels_and_file_names_are_kept(run_command):
    error = run_command("mine", "data.csv", "--top", 1, "--include", "`top`", status=2).err
    assert "'`top`'" in error
    assert "cannot read `row`.csv" in run_command("describe", "`row`.csv", status=2).err


def test_exclude_of_the_reader_is_not_renamed(run_command):
    flags = [f"--exclude={item}" for item in "abcd"]
    assert "--exclude" in run_command("mine", "data.csv", "--top", 1, *flags, status=2).err


def test_renamed_parameters_keep_their_values():
    with pytest.raises(InputError) as raised, rename_parameters(exclude="without"):
        raise InputError(Parameter("exclude", 1), " `exclude` ", Suggestion("exclude", 2))
    assert str(raised.value) == "`without` `exclude` `without=2`"
    assert (raised.value.parameter, raised.value.value) == ("without", 1)
