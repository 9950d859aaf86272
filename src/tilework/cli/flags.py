"""Spell the parameters in the library's structured messages as command-line flags."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tilework.core.errors import InputError, Message, Parameter, Suggestion


@dataclass(frozen=True)
class FlagFormatter:
    """Formats messages for a command that accepts `flags`. Text parts are never changed."""

    flags: Collection[str]

    def format_message(self, message: Message) -> str:
        return message.format(self._format_parameter)

    def _format_parameter(self, parameter: Parameter) -> str:
        """A parameter that the command has no flag for keeps its Python spelling."""
        is_suggestion = isinstance(parameter, Suggestion)
        prefix = "--no-" if is_suggestion and parameter.value is False else "--"
        flag = prefix + parameter.name.replace("_", "-")
        if flag not in self.flags:
            return str(parameter)
        if not is_suggestion or isinstance(parameter.value, bool):
            return flag
        return " ".join(f"{flag} {shlex.quote(text)}" for text in _format_values(parameter.value))


def _format_values(value: object) -> list[str]:
    """One argument for each repetition of a flag. A mapping is written as --split takes it."""
    if isinstance(value, Mapping):
        return [f"{key}={_format_entry(entry)}" for key, entry in value.items()]
    return list(map(str, value if isinstance(value, list | tuple) else [value]))


def _format_entry(entry: object) -> str:
    """Edges are written as --bins takes them."""
    return "".join(f"{edge}," for edge in entry) if isinstance(entry, tuple) else str(entry)


@contextmanager
def rename_parameters(**option_names: str) -> Iterator[None]:
    """In errors from the block, replace each keyword's parameter by the command's name for it."""
    try:
        yield
    except InputError as error:
        parts = (
            replace(part, name=option_names.get(part.name, part.name))
            if isinstance(part, Parameter)
            else part
            for part in error.message.parts
        )
        raise InputError(*parts) from error
