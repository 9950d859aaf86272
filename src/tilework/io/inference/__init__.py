"""What an input shows about its own structure.

An inference that changes the result needs evidence in the input. Where the evidence is
inconclusive, these modules raise an `InputError` that names the options that settle it.

    comments       comment and preamble records
    separator      the character between cells
    header         titles and the header of a table
    basket_header  the header and the leading non-item columns of baskets
    table_shape    whether records are a table or baskets
    row_names      the column that names a table's rows
    totals         a row and a column of sums
    layout         the layout of a table
    list_cells     lists written as text in a cell
"""
