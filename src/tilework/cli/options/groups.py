"""Option groups: dataclasses whose fields are options of a command."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def flatten_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that Typer sees each field of its dataclass parameters as an option."""
    parameters = signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def call_with_groups(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    flattened = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for option in (
            signature(groups[name]).parameters.values() if name in groups else [parameter]
        )
    ]
    vars(call_with_groups)["__signature__"] = Signature(flattened)
    call_with_groups.__annotations__ = {option.name: option.annotation for option in flattened}
    return call_with_groups
