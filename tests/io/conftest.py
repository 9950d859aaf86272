import pytest

import tilework as tw


@pytest.fixture
def read_data(tmp_path):
    def read_data(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tw.read(tmp_path / name, **options)

    return read_data
