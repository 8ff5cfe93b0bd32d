import sys

from plumewise.cli.main import main

sys.exit(main())
