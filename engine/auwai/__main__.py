"""The entry point. It imports nothing until Ctrl-C is seen to."""

import _signal  # type: ignore[import-not-found]  # `signal` takes a millisecond longer
import atexit
import gc
import sys


def main() -> None:
    atexit.register(gc.freeze)  # collecting at exit would be a tenth of a short command's time
    if _signal.getsignal(_signal.SIGINT) is not _signal.default_int_handler:
        from auwai import cli  # started in the background, where Ctrl-C is ignored

        return cli.main()
    _end_at_once()
    from auwai import cli

    sys.unraisablehook = _on_unraisable
    try:
        try:
            _signal.signal(_signal.SIGINT, _interrupt)
            cli.main()
        finally:
            _end_at_once()
    except BaseException as error:
        if isinstance(error, SystemExit) or not cli.is_interruption(error):
            raise
        sys.exit(130)


def _end_at_once() -> None:
    """For while there is nothing to tidy: before the command, after it, and at a second Ctrl-C."""
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)


def _interrupt(number: int, frame: object) -> None:
    _end_at_once()
    raise KeyboardInterrupt


def _on_unraisable(event: "sys.UnraisableHookArgs") -> None:
    """In a finaliser Python would print the interruption, and go on as if there had been none."""
    if isinstance(event.exc_value, KeyboardInterrupt):
        _end_at_once()
        _signal.raise_signal(_signal.SIGINT)
    sys.__unraisablehook__(event)


if __name__ == "__main__":
    main()
