"""What happens around the compilation of a kernel: a lock between processes, and a listener."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

# Each is entered while a kernel compiles, or waits for another process that compiles it.
LISTENERS: list[Callable[[], AbstractContextManager[object]]] = []


@contextmanager
def monitor_compilation(lock_path: Path) -> Iterator[None]:
    """Without the lock, as on Windows or a full disk, two processes only repeat some work."""
    with ExitStack() as stack:
        for listener in LISTENERS:
            stack.enter_context(listener())
        with suppress(ImportError, OSError):
            import fcntl

            fcntl.flock(stack.enter_context(lock_path.open("a")), fcntl.LOCK_EX)
        yield
