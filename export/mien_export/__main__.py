"""`python -m mien_export`."""

import sys

from mien_export.cli import main

sys.exit(main())
