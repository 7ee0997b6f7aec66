import sys

import pytest

from tests.crash import scenes
from tests.crash.kills import kill_repeatedly


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
@pytest.mark.parametrize("operation", scenes.SCENES)
def test_a_kill_leaves_the_state_before_or_after(tmp_path, operation):
    assert kill_repeatedly(tmp_path, operation, kills=3, seed=1).total() == 3
