"""The entry point of the `wordlore` command: standard streams, signal handlers, logging and exit status."""

import atexit
import errno
import gc
import io
import logging
import os
import signal
import sys

from wordlore.cli.display import printable
from wordlore.errors import WordloreError
from wordlore.naming import use_name_style

WINDOWS = os.name == "nt"


class _StderrHandler(logging.Handler):
    """A log handler that resolves `sys.stderr` for each record, because an active progress display redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage(), lines=True), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`, or in `sys.argv` if that is None, and exit with its status."""
    received_signals: list[int] = []

    def raise_interrupt(signal_number: int, _frame: object) -> None:
        received_signals.append(signal_number)
        raise KeyboardInterrupt

    try:
        if arguments is None:
            # There is no host program. A termination signal unwinds the stack like Ctrl-C, which removes partial files.
            for signal_number in (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")):
                if signal_number and signal.getsignal(signal_number) != signal.SIG_IGN:
                    signal.signal(signal_number, raise_interrupt)
            # The garbage collector would traverse Numba's objects during their import, and again at exit.
            gc.set_threshold(50_000)
            atexit.register(gc.freeze)
        _run_command(sys.argv[1:] if arguments is None else arguments)
    except BaseException as error:
        # An import that is interrupted may raise any error.
        if received_signals and not (isinstance(error, SystemExit) and not error.code):
            sys.exit(128 + received_signals[0])
        raise


def _run_command(arguments: list[str]) -> None:
    # Imported after the signal handlers are installed, so that Ctrl-C during these imports is handled.
    from wordlore.cli.commands import app, expand_paths
    from wordlore.cli.flags import FlagStyle

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger, handler = logging.getLogger("wordlore"), _StderrHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    if WINDOWS:
        expand_paths(app)
    try:
        try:
            with use_name_style(style := FlagStyle()):
                app(arguments, prog_name="wordlore", obj=style)
        finally:
            sys.stdout.flush()
    except (WordloreError, OSError, MemoryError) as error:
        broken_pipe_codes = (errno.EPIPE, errno.EINVAL) if WINDOWS else (errno.EPIPE,)
        if isinstance(error, OSError) and error.errno in broken_pipe_codes and error.filename is None:
            # The reader closed the pipe, as `| head` does. Redirect stdout, or the flush at exit would fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            print(f"Error: {printable(str(error), lines=True) or 'out of memory.'}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
