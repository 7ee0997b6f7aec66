import re
import shlex
from pathlib import Path

from tests.findings.support import only


def editor(project, saves):
    """One that saves these bytes after what the file has."""
    draft = project.root.parent / "draft"
    draft.write_bytes(saves)
    script = project.root.parent / "editor"
    script.write_text(f'#!/bin/sh\ncat {shlex.quote(str(draft))} >> "$1"\n')
    script.chmod(0o755)
    return {"EDITOR": str(script), "VISUAL": "", "TMPDIR": str(project.root.parent)}


def test_text_comes_from_standard_input_however_it_was_saved(lead):
    lead.run("record", "vault.py:2", input="\ufeffOne.\r\n\r\n    two()\r\n")
    id = only(lead).id
    lead.run("edit", id, "--recommendation", "-", input="Check.\n")
    assert (only(lead).text, only(lead).recommendation) == ("One.\n\n    two()", "Check.")


def test_edit_opens_the_editor_on_the_text(lead):
    id = lead.call("record", "vault.py:2", "One.").id
    lead.run("edit", id, env=editor(lead, b"Two.\n"))
    assert only(lead).text == "One.\nTwo."
    assert "no new text" in lead.run("edit", id, env=editor(lead, b""), code=1).stderr


def test_what_was_typed_is_kept_if_the_command_fails(lead):
    failed = lead.run("record", "missing.py:2", env=editor(lead, b"An hour's work.\n"), code=1)
    assert Path(re.search("kept in (.*)", failed.stderr)[1]).read_text() == "An hour's work."
