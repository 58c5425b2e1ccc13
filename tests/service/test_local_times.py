from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from palmgate.service.site.local_times import time_converter
from palmgate.store.schema import stored_time

# Around the changes of the clocks in Europe, America and Australia, and a year's end.
DAYS = (3, 13), (3, 27), (4, 3), (10, 2), (10, 30), (11, 6), (12, 31)
ZONES = "UTC", "Europe/Berlin", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe"


@pytest.mark.parametrize("zone", [None, *map(ZoneInfo, ZONES)], ids=str)
def test_a_stored_time_reads_as_the_zones_clocks_showed_it(zone):
    convert = time_converter(zone)
    for day in DAYS:
        for step in range(400):
            at = datetime(2027, *day, tzinfo=UTC) + step * timedelta(minutes=7, milliseconds=250)
            assert convert(stored_time(at)) == str(at.astimezone(zone))
