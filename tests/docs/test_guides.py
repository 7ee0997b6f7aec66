import pytest

from tests.docs import console


@pytest.mark.parametrize("page", ["guide.md"])
def test_the_commands_print_what_the_guide_says(page, tmp_path):
    assert console.steps(page)
    for step, printed in console.follow(page, tmp_path.resolve()):
        assert printed == step.output, step.command
