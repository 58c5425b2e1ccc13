"""Keep a state of the current schema: `PYTHONPATH=tests python tests/store/make_state.py`."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from palmgate_migrations import HEAD
from support import ALICE, enroll_generated, open_site

with tempfile.TemporaryDirectory() as folder:
    with closing(open_site(Path(folder))) as site:
        enroll_generated(site, "007", ALICE, "Zoë")
    shutil.make_archive(str(Path(__file__).parent / "states" / HEAD), "zip", folder)
