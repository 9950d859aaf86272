"""Arguments and options that several commands share, with the code that applies them.

`common` has single options and `output` the checks of output paths. The option groups are
dataclasses, which `groups` flattens for Typer: `reading`, `mining`, `summary_output` and
`plotting`. `result_output` prints or saves itemsets and rules, and `scheduler` opens a cluster.
"""
