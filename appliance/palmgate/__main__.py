"""The `palmgate` command."""

import gc
import os


def main() -> None:
    # Before NumPy loads. The products here are too small to share out, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # until the command is imported, which makes many objects and no garbage
    from palmgate.cli.app import run

    run()


if __name__ == "__main__":
    main()
