"""The failures that users are expected to meet. Each message says what to do next, and each
`code` stays the same from release to release. `docs/commands.md` lists them."""


class AuwaiError(Exception):
    """Something was refused or failed; the command line prints it and exits with 1."""

    code = "refused"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class InputError(AuwaiError):
    """A file or an argument is not valid."""

    code = "bad_input"


class Obstacle(InputError):
    """A change cannot be judged until `cure` is done. `check` reports it as a reason."""

    def __init__(
        self, cause: str, code: str, cure: str, path: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(f"{cause}; run `{cure}`", code)
        self.cause, self.cure, self.path, self.line = cause, cure, path, line


class TargetError(AuwaiError):
    """A target, finding or segment names nothing, or more than one thing."""

    code = "not_found"


class LedgerError(AuwaiError):
    """The database cannot be used: not a ledger, damaged, too new, gone, or not writable."""

    code = "unusable_ledger"


class BusyError(LedgerError):
    """Another process held a lock for longer than the caller agreed to wait."""

    code = "busy"


class DamagedLedgerError(LedgerError):
    """SQLite cannot read all of the ledger. `rebuild` repairs it."""

    code = "damaged_ledger"


class NewerLedgerError(LedgerError):
    """A later release wrote the ledger, so no retry by this one can succeed."""

    code = "newer_ledger"


class GitError(AuwaiError):
    """git is not installed, or refused. The message has git's own words."""

    code = "git_failed"


def as_refusal(error: BaseException) -> AuwaiError:
    """What to tell a user of any failure."""
    if isinstance(error, AuwaiError):
        return error
    if isinstance(error, OSError):
        named = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return AuwaiError(named, "system_error")
    return AuwaiError(describe_unexpected(error), "unexpected")


def describe_unexpected(error: BaseException) -> str:
    """Keep the traceback in a file, and return a message that names it."""
    import tempfile
    import traceback

    text = "".join(traceback.format_exception(error))
    cause = f"unexpected {type(error).__name__}: {error}"
    try:
        with tempfile.NamedTemporaryFile(prefix="auwai-", suffix=".log", delete=False) as file:
            file.write(text.encode(errors="backslashreplace"))
    except OSError:
        return f"{cause}; this is a bug in auwai. No file could take its traceback: {text}"
    return f"{cause}; this is a bug in auwai, and its traceback is in {file.name}"
