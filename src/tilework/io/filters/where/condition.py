"""The interface: a condition is parsed once, then evaluated on dictionary-encoded columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Message, Parameter
from tilework.core.forks import require_polars_threads
from tilework.io.filters.where.evaluation import describe_error, evaluate_node
from tilework.io.filters.where.lexer import tokenize
from tilework.io.filters.where.operand import Operand
from tilework.io.filters.where.parser import parse_condition


class Condition:
    """One condition. A word that is among `table_columns` is a column, even if it is a keyword.

    Attributes:
        column_names: The columns that it reads, as it spells them.
    """

    def __init__(self, text: str, table_columns: Sequence[str]) -> None:
        require_polars_threads()
        self.text = text
        with self._report_errors():
            self._root, self.column_names = parse_condition(tokenize(text, table_columns))

    def evaluate(self, columns: Mapping[str, tuple[Array, Sequence[Any]]]) -> Array:
        """A Boolean for each record, which is false where SQL gives NULL.

        Args:
            columns: For each of `column_names`, a code for each record and the distinct labels.
        """
        require_polars_threads()
        record_count = len(columns[self.column_names[0]][0])
        with self._report_errors():
            operands = {
                name: Operand.from_labels(
                    name if name.isidentifier() else f'"{name}"', *columns[name]
                )
                for name in self.column_names
            }
            result = evaluate_node(self._root, operands, record_count)
        is_true = result.values.fill_null(False).to_numpy(writable=True)
        if result.is_constant:
            return np.full(record_count, is_true[0])
        return is_true if result.codes is None else is_true[result.codes]

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        prefix = Message("cannot use ", Parameter("where", self.text), f" {self.text!r}: ")
        try:
            yield
        except InputError as error:
            raise InputError(prefix, error.message) from None
        except pl.exceptions.PolarsError as error:
            raise InputError(prefix, describe_error(error)) from None
        except RecursionError:
            raise InputError(prefix, "it is nested too deeply; remove parentheses") from None
