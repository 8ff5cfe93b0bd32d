import os

# Set before numpy loads: the suite already runs one process a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from plumewise.engines.simulator import make_engine
from plumewise.study.schema.settings import EngineSection

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def mf6(tmp_path):
    return make_engine(EngineSection(name="mf6"), tmp_path / "failed")
