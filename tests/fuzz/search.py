"""One target under atheris, which ends the process. Arguments: TARGET FOLDER [libFuzzer's]."""

import sys
from pathlib import Path
from random import Random

import atheris

# Left on, since most of our modules are imported where they are used.
atheris.instrument_imports(include=["auwai"]).__enter__()

from tests.fuzz.faults import noting  # noqa: E402
from tests.fuzz.mutation import with_other_value, with_other_words, words_of  # noqa: E402
from tests.fuzz.targets import TARGETS, kept  # noqa: E402


def main(name, folder, *options):
    def run(data):
        with noting(name, data):
            check(data)

    def mutate(data, size, seed):
        random, other = Random(seed), None
        if TARGETS[name].is_json and random.random() < 0.8:
            other = with_other_value(data, random, atheris.Mutate)
        if not other and random.random() < 0.7:
            other = with_other_words(data, random, known)
        return other[:size] if other else atheris.Mutate(data, size)

    known = words_of(b"".join(file.read_bytes() for file in kept(name)))
    with TARGETS[name].scene(Path(folder)) as check:
        atheris.Setup([sys.argv[0], *options], run, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
