"""Let a hand's palm prototypes follow it as it changes, beside those from enrollment.

Every test here is against the enrollment prototypes, which never move. So no chain of small steps
can lead a template away from its owner.
"""

from palmgate.recognition.blocks import normalized
from palmgate.recognition.channels import PALM_FIELDS
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.probe import Probe
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import saturated_share

LEARNING_SCORE = 2.0  # over every threshold, and five times the best impostor seen
MAX_SATURATED = 0.01
# Of the new attempt and of the enrollment prototype, in each step. The second is the bound.
NEW_SHARE, ENROLLMENT_SHARE = 0.25, 0.15


def adapted(gallery: Gallery, probe: Probe, key: str) -> dict[str, Floats] | None:
    """The hand's next adapted prototypes, if the probe is clearly that hand in a good picture."""
    if probe.softness > 0 or saturated_share(probe.hand.palm) > MAX_SATURATED:
        return None
    if gallery.palm_scores(probe, [key], gallery.no_hands())[0][0] < LEARNING_SCORE:
        return None
    model, latest = gallery.source.model(key), gallery.source.adapted(key)
    prototypes = {}
    for channel in PALM_FIELDS:
        enrolled = model.prototypes[channel.name]
        prototypes[channel.name] = normalized(
            NEW_SHARE * probe.windows(channel).aligned(enrolled)
            + ENROLLMENT_SHARE * enrolled
            + (1 - NEW_SHARE - ENROLLMENT_SHARE) * latest.get(channel.name, enrolled)
        )
    return prototypes
