"""Make a release's states and backups with its own code, and record what it decides.

Unpack the release (0.1.0 is e4d7e20, and 0.2.0 is d59e75e) into the folder `$R`, with the networks
in its `vision/models`. 0.1.0 goes first, and needs charset-normalizer. From the top of this tree:

    PYTHONPATH=$R/appliance:$R/hardware:$R/migrations:$R/systemd:$R/tests:tests \\
        python -m released.making

0.1.0 gives back everything when it restores in place, which 0.2.0 put right. So for the state of
0.1.0, that one part of the record is what 0.2.0 decides.
"""

import json
import shutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from palmgate_migrations import HEAD
from released.survey import AS_LEFT, FRESH, IN_PLACE, STATES, read_record, survey

MAKERS = {"0003": "first_release", "0004": "second_release"}


def keep(name, folder):
    # The hub writes this anew at each start, and it names the folder that the state was made in.
    shutil.rmtree(folder / "nats", ignore_errors=True)
    shutil.make_archive(str(STATES / name), "zip", folder)


def write_record(kiosk_class, name, record, *histories):
    for history in histories:
        with TemporaryDirectory() as parent:
            record[history] = survey(kiosk_class, name, history, record["issued"], Path(parent))
    (STATES / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")


def main():
    release = import_module(f"released.making.{MAKERS[HEAD]}")
    with TemporaryDirectory() as parent:
        for name, folder, issued in release.make_states(Path(parent)):
            keep(name, folder)
            write_record(release.Kiosk, name, {"issued": issued}, AS_LEFT, IN_PLACE, FRESH)
    if HEAD == "0004":
        write_record(release.Kiosk, "0.1.0-kiosk", read_record("0.1.0-kiosk"), IN_PLACE)


if __name__ == "__main__":
    main()
