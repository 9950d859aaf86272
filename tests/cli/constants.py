from pathlib import Path

EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "staff_permissions.csv"
HYPER_FLAGS = "--method", "hyper", "--min-count", 2
