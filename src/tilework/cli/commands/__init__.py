"""A module for each command. Its `run_<name>` function declares the options; `app` registers it.

The function's docstring is the command's help text.
"""
