"""Alembic migrations of the database. They only go forward."""
