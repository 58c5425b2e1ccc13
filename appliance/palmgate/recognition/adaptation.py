"""Let a hand's palm prototypes follow it as it changes, beside those from enrollment.

Every test here is against the enrollment prototypes, which never move. So no chain of small steps
can lead a template away from its owner.
"""

from palmgate.recognition.features.channels import PALM_CHANNELS, PALM_LAYOUT
from palmgate.recognition.marks.ink import bare_cells
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.probe import Probe
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import saturated_share

LEARNING_SCORE = 2.0  # over every threshold, and several times the best impostor seen
MAX_SATURATED = 0.01
# The weights of the new attempt and of the enrollment prototype in each step. The second keeps a
# hand from drifting far from its enrollment.
NEW_SHARE, ENROLLMENT_SHARE = 0.25, 0.15


def adapted(gallery: Gallery, probe: Probe, key: str) -> dict[str, Floats] | None:
    """The hand's next adapted prototypes, if the probe is clearly that hand in a good picture."""
    if probe.softness > 0 or saturated_share(probe.hand.palm) > MAX_SATURATED:
        return None
    no_hands = gallery.no_hands()
    view = gallery.fits(probe, [key], no_hands, gate=False)[0].view
    if gallery.classifier(probe, no_hands).palm_scores(view, [key])[0].item() < LEARNING_SCORE:
        return None
    model, latest = gallery.source.model(key), gallery.source.adapted(key)
    bare = PALM_LAYOUT.windows(bare_cells(view.palm, view.seen)[None, ..., None])
    prototypes = {}
    for channel in PALM_CHANNELS:
        enrolled, windows = model.prototypes[channel.name], view.windows(channel)
        offsets = windows.offsets(enrolled)
        new = PALM_LAYOUT.weighted(windows.at(offsets))
        # Any strong line may be ink or dirt, also where it follows a crease, so none is learned.
        is_safe = (bare.at(offsets) > 0) & PALM_LAYOUT.seen(new)
        prototypes[channel.name] = PALM_LAYOUT.weighted(
            NEW_SHARE * (enrolled + PALM_LAYOUT.scaled(new - enrolled, is_safe))
            + ENROLLMENT_SHARE * enrolled
            + (1 - NEW_SHARE - ENROLLMENT_SHARE) * latest.get(channel.name, enrolled)
        )
    return prototypes
