"""Each target on its seeds and on what it once found. Only `scripts/fuzz` times them."""

import json
from random import Random

import pytest

from tests.fuzz.mutation import with_other_value
from tests.fuzz.targets import INPUTS, TARGETS, kept, stretched


@pytest.mark.parametrize("name", TARGETS)
def test_kept_inputs(name, tmp_path):
    with TARGETS[name].scene(tmp_path) as check:
        for file in kept(name):
            print(file)
            came_to_something = check(stretched(file.read_bytes(), 2000))
            assert came_to_something or not file.name.startswith("seed-"), file.name


def test_every_target_has_seeds_and_every_input_a_target():
    assert {file.parent.name for file in INPUTS.glob("*/seed-*")} == set(TARGETS)
    assert {folder.name for folder in INPUTS.iterdir()} == set(TARGETS)


def test_mutated_json_is_other_json():
    seed = b'{"a": [1, "two"]}\n{"b": null}\n'
    results = {with_other_value(seed, Random(n), lambda text, size: text[::-1]) for n in range(50)}
    assert len({str(list(map(json.loads, each.splitlines()))) for each in results}) > 20
