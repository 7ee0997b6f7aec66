"""Running a stateful test the same way every time.

MODEL_EXAMPLES=200 tries more, and shrinks a failure to its fewest steps, which takes minutes.
"""

import os
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from auwai.ledger.index import inputs

MORE = int(os.environ.get("MODEL_EXAMPLES", "0"))
ANN, BOB = "ann@example.com", "bob@example.com"


def acting_as(author):
    return patch.dict(os.environ, AUWAI_AUTHOR=author)


def run_seeded(machine, examples):
    chosen = settings(
        max_examples=MORE or examples,
        phases=[Phase.generate, Phase.shrink] if MORE else [Phase.generate],
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    with patch.object(inputs, "SETTLE_SECONDS", 0), acting_as(ANN):  # nothing else writes here
        run_state_machine_as_test(seed(20261225)(machine), settings=chosen)
