"""Score probes against a gallery with all five matchers, and fuse them (section IV-F)."""

from collections.abc import Sequence

import numpy as np

from palmgate.recognition.sohel.parts import Parts
from palmgate.recognition.sohel.shape import icp, modified_hausdorff
from palmgate.recognition.sohel.texture import cosines, dct_features, fit_ica2, line_features
from palmgate.vision.arrays import Floats

FINGER_WEIGHTS = np.array([0.5, 4.5, 3.0, 2.5, 0.5]) / 11  # thumb first; Eq. 9
FINGER_MATCHERS = ("finger shape", "finger ICA")
PALM_MATCHERS = ("palm DCT", "palm lines", "palm ICA")
ACCEPT_SCORE = 3.1  # the paper names none; this is where FAR on COEP nears its 1.5%


def similarities(probes: Sequence[Parts], gallery: Sequence[Parts]) -> dict[str, Floats]:
    """For each matcher, a row for each probe and a column for each gallery image."""
    moving = np.array([each.contours for each in probes], np.float32)
    fixed = np.array([each.contours for each in gallery], np.float32)
    distances = np.array([modified_hausdorff(icp(contours, fixed), fixed) for contours in moving])
    fingers = [np.array([each.fingers for each in group]) for group in (probes, gallery)]
    by_finger = [_ica_cosines(*(group[:, finger] for group in fingers)) for finger in range(5)]
    palms = [np.array([each.palm for each in group]) for group in (probes, gallery)]
    return {
        # Distances crowd toward zero; their logarithms spread as evenly as the cosines do.
        "finger shape": -np.log(distances @ FINGER_WEIGHTS + 1e-6),
        "finger ICA": np.stack(by_finger, axis=-1) @ FINGER_WEIGHTS,
        "palm DCT": _stretched(
            cosines(*(np.array([dct_features(p) for p in group]) for group in palms))
        ),
        "palm lines": _stretched(
            cosines(*(np.array([line_features(p) for p in group]) for group in palms))
        ),
        "palm ICA": _ica_cosines(*palms),
    }


def fuse(by_matcher: dict[str, Floats], owners: Floats) -> dict[str, Floats]:
    """Every matcher and the three fusions, with a column for each owner of gallery images."""
    scores = {}
    for name, by_image in by_matcher.items():
        # One scale for all: how far a score stands out among the probe's scores.
        center = np.median(by_image, axis=1, keepdims=True)
        spread = 1.4826 * np.median(np.abs(by_image - center), axis=1, keepdims=True) + 1e-9
        standard = (by_image - center) / spread
        scores[name] = np.column_stack(
            [standard[:, owners == n].max(axis=1) for n in np.unique(owners)]
        )
    fingers = np.max([scores[name] for name in FINGER_MATCHERS], axis=0)
    palm = np.max([scores[name] for name in PALM_MATCHERS], axis=0)
    return {"fusion 1": fingers, "fusion 2": palm, "fusion 3": (fingers + palm) / 2, **scores}


def _ica_cosines(probes: Floats, gallery: Floats) -> Floats:
    ica = fit_ica2(gallery)
    return cosines(*(ica.transform(each.reshape(len(each), -1)) for each in (probes, gallery)))


def _stretched(cosine: Floats) -> Floats:
    """Vectors of standard deviations are all positive, so their cosines crowd toward 1."""
    stretched: Floats = -np.log(1 + 1e-6 - cosine)
    return stretched
