import pytest

from memctl import Memory
from tests.helpers import checkout


@pytest.fixture
def repo(tmp_path):
    return checkout(tmp_path / "shop", "https://example.com/acme/shop.git", README_md="A shop\n")


@pytest.fixture
def here(store, repo):
    return Memory(store, cwd=repo)
