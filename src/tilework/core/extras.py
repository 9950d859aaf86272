"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def require_package(package: str, feature: str) -> Iterator[None]:
    """Wrap the import of an optional package, so that the error names what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{feature} needs {package} ({error}); run: pip install {package}"
        raise ModuleNotFoundError(message, name=error.name) from None
