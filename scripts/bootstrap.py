"""Make .venv match pyproject.toml and the lock file. Usage: bootstrap.py run|dev"""

import fcntl
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
EXTRAS = {"run": "lsp,mcp", "dev": "lsp,mcp,dev"}


def install(kind: str) -> None:
    print("auwai: installing dependencies into .venv (once)", file=sys.stderr)
    # A virtual environment does not survive a move of the checkout.
    moved = not (VENV / "home").exists() or (VENV / "home").read_text() != f"{ROOT}\n"
    if moved or not (VENV / "bin/python").exists():
        venv.create(VENV, with_pip=True, clear=True, symlinks=True)
        (VENV / "home").write_text(f"{ROOT}\n")
    pip = [str(VENV / "bin/python"), "-I", "-m", "pip", "--disable-pip-version-check", "install"]
    wanted = ["--quiet", "-c", "requirements.lock", "-e", f".[{EXTRAS[kind]}]"]
    # Standard input and output belong to the command that is waiting to run.
    if subprocess.call(pip + wanted, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit("auwai: pip could not install the dependencies; see its message above")
    # pip compiles what it installs, but not an editable package.
    compileall = [str(VENV / "bin/python"), "-I", "-m", "compileall", "-q", "engine/auwai"]
    subprocess.call(compileall, cwd=ROOT, stdout=sys.stderr)
    for done in {kind, "run"}:
        (VENV / f"{done}.ready").touch()


def is_ready(kind: str) -> bool:
    stamp = VENV / f"{kind}.ready"
    sources = (ROOT / "pyproject.toml", ROOT / "requirements.lock")
    return (
        stamp.exists()
        and (VENV / "bin/python").exists()
        and (VENV / "home").read_text() == f"{ROOT}\n"
        and all(source.stat().st_mtime <= stamp.stat().st_mtime for source in sources)
    )


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs on whatever Python the user has
        sys.exit("auwai needs Python 3.11 or later; set PYTHON to one")
    with open(ROOT / ".venv.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_ready(sys.argv[1]):
            install(sys.argv[1])
