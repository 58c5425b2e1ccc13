"""Han's palmprint feature: grey profiles along ten lines, smoothed by wavelets (section 4.1)."""

import cv2
import numpy as np
import pywt

from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Patches

SCALES = (0, 1, 2, 3)
PROFILE_LENGTH = 50
WAVELET = "rbio2.2"  # its low-pass filter is a symmetric spline, which smooths more at each scale
_SAMPLES = 128


def profiles(patches: Patches, scale: int) -> Floats:
    """Shape (lines, 50): the low-pass signal of each line, with zero mean and unit variance."""
    palm = patches.palm
    quarters = [len(palm) * quarter // 4 for quarter in (1, 2, 3)]
    lines = [*palm[quarters], *palm.T[quarters], np.fliplr(palm).diagonal()]
    lines += [finger[:, finger.shape[1] // 2] for finger in patches.fingers]
    signals = np.vstack(
        [cv2.resize(line[None].astype(np.float32), (_SAMPLES, 1)) for line in lines]
    )
    if scale:
        # Mirrored, because the transform takes a signal to be periodic.
        mirrored = np.hstack([signals, signals[:, ::-1]])
        signals = pywt.swt(mirrored, WAVELET, level=scale, trim_approx=True)[0][:, :_SAMPLES]
    signals = cv2.resize(signals, (PROFILE_LENGTH, len(lines)), interpolation=cv2.INTER_AREA)
    signals -= signals.mean(axis=1, keepdims=True)
    standardized: Floats = signals / (signals.std(axis=1, keepdims=True) + 1e-6)
    return standardized
