"""Whether a policy leaves any exact cover."""

from dataclasses import replace

import numpy as np

from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.text import format_count
from tilework.core.transactions import Transactions
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.restrictions import Restrictions


def check_exact_cover(data: Transactions, limits: Limits, requested: Policy) -> Limits:
    """Return `limits`, marked if a row needs too many tiles. Raise if they demand an exact cover.

    `requested` is the user's policy, for the message.
    """
    if not limits.policy.has_row_limit:
        return limits
    restrictions = Restrictions.from_data(data, limits.policy)
    excess = restrictions.count_parts(restrictions.allowed) - restrictions.capacities
    if not (row_count := np.count_nonzero(excess > 0)):
        return limits
    if limits.guarantees_exact_cover and limits.min_coverage == 1:
        raise InputError(
            Parameter("max_tiles_per_row", requested.max_tiles_per_row),
            f" of {requested.max_tiles_per_row:,} cannot hold with ",
            requested.list_parameters("max_items", "conflicts", "common_support"),
            f": {format_count(int(row_count), 'row')} would need up to "
            f"{requested.max_tiles_per_row + excess.max():,} tiles. Raise a limit, or let ones "
            "be missed, as with ",
            Suggestion("min_coverage", 0.9),
        )
    return replace(limits, policy_allows_exact_cover=False)
