"""Running a site: lockdown and status, settings, backups and retention."""
