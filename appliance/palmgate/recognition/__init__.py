"""From a located hand to a decision. Start at `pipeline`."""
