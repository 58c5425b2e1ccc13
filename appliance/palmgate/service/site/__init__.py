"""What every part needs: the open site, its clock, log, faults and enrolled hands."""
