"""The ledger of what was taken away, so that no older copy of the database gives it back.

It follows each matter from the first time that it is narrowed, such as one person's last day or
one group's hours, and keeps the latest word on it. It holds no person's name, and IDs, cards and
secrets only as keyed hashes.
"""
