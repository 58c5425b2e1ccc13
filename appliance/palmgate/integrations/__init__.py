"""The building's other systems: a panel, a broker and a monitor. Each is an optional extra."""
