"""``python -m learngames``."""

from learngames.cli import main

if __name__ == "__main__":
    main()
