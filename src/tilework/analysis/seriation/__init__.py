"""Seriation: an order of rows and of items in which tiles appear as blocks.

The entry point is `ordering.order_matrix`. It minimizes the *visual cost*, the sum of the tiles'
spans (Xiang et al., section 5), and then the *fragments*, the contiguous ranges of the tiles.

Each axis is ordered separately. An *index* is a row or an item of that axis, and its *rank* is
its location in the order. Indices that are in the same tiles form a weighted *group*, and
splitting a group never lowers the cost. `axis_order` orders the groups, with `exact` if they are
few and otherwise with `span_search` and `fragments`. `placement` expands groups to indices.
"""
