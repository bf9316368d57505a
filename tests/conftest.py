import pytest
from built import BENCH, IS_EXPECTED


@pytest.fixture
def driver():
    if not IS_EXPECTED:
        pytest.skip("the driver is not built")
    return BENCH
