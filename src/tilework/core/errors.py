"""The exception for invalid input, the logger for notices, and the messages that both carry."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

logger = logging.getLogger("tilework")


@dataclass(frozen=True, eq=False)
class Parameter:
    """A parameter's name within a message. `value` is what the caller passed; it is not shown."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"`{self.name}`"


class Suggestion(Parameter):
    """A parameter with a value that would resolve the error. Both are shown."""

    def __str__(self) -> str:
        return f"`{self.name}={self.value!r}`"


class Message:
    """Text and parameters, kept apart so that the command can spell the parameters as flags.

    Text parts are never interpreted, so they may contain labels and file names.
    """

    def __init__(self, *parts: "str | Parameter | Message") -> None:
        self.parts: list[str | Parameter] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, Message) else [part]

    def format(self, format_parameter: Callable[[Parameter], str]) -> str:
        return "".join(
            part if isinstance(part, str) else format_parameter(part) for part in self.parts
        )

    def __str__(self) -> str:
        return self.format(str)


class InputError(ValueError):
    """Invalid input or an invalid parameter. The message names the cause and the remedy.

    Attributes:
        parameter: The name of the first parameter that the message refers to, or `None`.
        value: The value that was passed for that parameter, or `None`.
        message: The text and the parameters, as separate parts.
    """

    def __init__(self, *parts: str | Parameter | Message) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))
        first = next((part for part in self.message.parts if isinstance(part, Parameter)), None)
        self.parameter = first.name if first else None
        self.value = first.value if first and not isinstance(first, Suggestion) else None


class NoRowsError(InputError):
    """The input has no rows, or a filter removes all. A directory reader tolerates such a file."""
