"""From distances to a score: GLVQ, PBF, and the strangers that they are set against."""
