"""`python -m stacklab`."""

import sys

from stacklab.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
