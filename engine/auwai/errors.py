"""The failures that users are expected to meet. Each message says what to do next."""


class AuwaiError(Exception):
    """Something was refused or failed; the command line prints it and exits with 1."""


class InputError(AuwaiError):
    """A file or an argument is not valid."""


class TargetError(AuwaiError):
    """A target, finding or segment names nothing, or more than one thing."""


class LedgerError(AuwaiError):
    """The database cannot be used: not a ledger, damaged, too new, gone, or not writable."""


class BusyError(LedgerError):
    """Another process held a lock for longer than the caller agreed to wait."""


class DamagedLedgerError(LedgerError):
    """SQLite cannot read all of the ledger. `rebuild` repairs it."""


class NewerLedgerError(LedgerError):
    """A later release wrote the ledger, so no retry by this one can succeed."""


class GitError(AuwaiError):
    """git is not installed, or refused. The message has git's own words."""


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
