"""Print pip constraints that pin each requirement in pyproject.toml to its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

REQUIREMENT = re.compile(r"([\w.-]+)([^;]*)(.*)")
LOWER_BOUND = re.compile(r"[>~=]=\s*(\d+(?:\.\w+)*)")


def main() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    required = project["dependencies"]
    optional = [entry for extra in project["optional-dependencies"].values() for entry in extra]
    required_names, pinned_names = set(), set()
    for requirement in required + optional:
        name, specifiers, marker = REQUIREMENT.findall(requirement)[0]
        if requirement in required:
            required_names.add(name)
        if lower_bound := LOWER_BOUND.search(specifiers):
            print(f"{name}=={lower_bound[1]}{marker}")
            pinned_names.add(name)
    if unbounded_names := sorted(required_names - pinned_names):
        sys.exit(f"pyproject.toml gives no lower bound (>=) for {', '.join(unbounded_names)}")


if __name__ == "__main__":
    main()
