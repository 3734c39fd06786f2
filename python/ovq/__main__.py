"""The `ovq` command of the wheel."""

import signal
import sys

from . import _native


def main() -> None:
    # Python would hold Ctrl-C back until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["ovq", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
