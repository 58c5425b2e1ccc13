"""Error rates on a set of labelled photos."""
