"""Han's published method (2004), for study. It never drives the lock."""
