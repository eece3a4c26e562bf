"""`python -m irviz`."""

import sys

from irviz.cli import main

sys.exit(main())
