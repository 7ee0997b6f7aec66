"""Running a stateful test the same way every time."""

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from auwai.ledger.index import inputs


def run_seeded(machine, examples):
    chosen = settings(
        max_examples=examples,
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "SETTLE_SECONDS", 0)  # nothing else writes here
        run_state_machine_as_test(seed(20261225)(machine), settings=chosen)
