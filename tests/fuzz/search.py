"""One target under atheris, which ends the process. Arguments: TARGET FOLDER [libFuzzer's]."""

import sys
from pathlib import Path
from random import Random

import atheris

# Left on, since most of our modules are imported where they are used.
atheris.instrument_imports(include=["auwai"]).__enter__()

from tests.fuzz.faults import noting  # noqa: E402
from tests.fuzz.mutation import mutated  # noqa: E402
from tests.fuzz.targets import TARGETS  # noqa: E402


def main(name, folder, *options):
    def run(data):
        with noting(name, data):
            check(data)

    def mutate(data, size, seed):
        random = Random(seed)
        as_json = TARGETS[name].is_json and random.random() < 0.8
        return ((as_json and mutated(data, random, atheris.Mutate)) or atheris.Mutate(data, size))[
            :size
        ]

    with TARGETS[name].scene(Path(folder)) as check:
        atheris.Setup([sys.argv[0], *options], run, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
