"""Renders results: `text` (printouts), `plots`, `report` (HTML) and `workbook`.

`plots` and `report` share `style` (tile selection and colors), `scale` (axis geometry), `nouns`,
`strips` (row attributes) and `patterns` (itemsets and rules as plain data).
"""
