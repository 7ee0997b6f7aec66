"""Where a run works, and what it leaves in `.fuzz/`."""

import os
import traceback
from contextlib import contextmanager
from pathlib import Path

from tests.fuzz.growth import TooSlow

OUTPUT = Path(__file__).resolve().parents[2] / ".fuzz"


def isolate(home):
    """Keep the targets from the caller's home folder and settings."""
    for name in list(os.environ):
        if name.startswith(("AUWAI_", "AOUO_", "GIT_", "XDG_", "COPILOT_")):
            del os.environ[name]
    os.environ.update(HOME=str(home), GIT_CONFIG_NOSYSTEM="1")
    (home / ".gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")


@contextmanager
def noting(target, data):
    """Go on after a fault, and keep the shortest input for each place that raises."""
    try:
        yield
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [each for each in frames if "/engine/auwai/" in each.filename]
        place = (ours or frames)[-1]
        name = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        file = OUTPUT / "found" / target / name
        if not file.exists() or len(data) < file.stat().st_size:
            file.write_bytes(data)
            trace = "".join(traceback.format_exception(error))
            file.with_suffix(".txt").write_text(trace, errors="backslashreplace")
