"""Atomic replacement of files."""

import errno

import pytest

import tilework as tw
from tilework.io.disk import replace_all_atomically, replace_atomically


@pytest.mark.parametrize(
    ("error", "expected_type"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), tw.InputError)],
)
def test_interrupted_write_leaves_only_the_old_file(tmp_path, error, expected_type):
    path = tmp_path / "old.json"
    path.write_bytes(b"old")

    def write_files():
        with replace_atomically(path) as file:
            file.write(b"new")
            raise error

    with pytest.raises(expected_type):
        write_files()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_symlinks_and_permissions_are_preserved(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with replace_atomically(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.parametrize("old_content", [b"old", None])
def test_several_files_are_replaced_atomically(tmp_path, old_content):
    first, second = tmp_path / "first", tmp_path / "second"
    if old_content:
        first.write_bytes(old_content)

    def write_files(is_blocked):
        with replace_all_atomically([first, second]) as files:
            for file in files:
                file.write(b"new")
            if is_blocked:  # A file cannot replace a directory.
                second.mkdir()

    with pytest.raises(tw.InputError, match="cannot write"):
        write_files(is_blocked=True)
    second.rmdir()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == (
        [old_content] if old_content else []
    )
    write_files(is_blocked=False)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new", b"new"]
