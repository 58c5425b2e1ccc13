"""From a frame to a located hand."""
