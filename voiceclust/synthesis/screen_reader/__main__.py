"""What Speech Dispatcher starts, with the module's configuration file as the one argument."""

import contextlib
import fcntl
import os
import sys
from pathlib import Path

from voiceclust.synthesis.screen_reader.module import OutputModule

_PIPE_BYTES = 4096


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints goes to the log, and not into the protocol
    # The server reads a byte at a time, so the news of a stop would wait long behind a large pipe full of sound.
    with contextlib.suppress(AttributeError, OSError):
        fcntl.fcntl(replies, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt), replies:  # the server has gone
        OutputModule(Path(sys.argv[1]), sys.stdin.fileno(), replies).run()


if __name__ == "__main__":
    main()
