"""The papers' voice activity rule: energy relative to the recording's own level."""

import numpy as np

from svnorm.arrays import Bools, Floats
from svnorm.frontend.settings import FeatureSettings

DB_PER_NAT = 10 / np.log(10)


def loud_frames(log_energy: Floats, settings: FeatureSettings) -> Bools:
    ordered = np.sort(log_energy)
    quiet, loud = (float(ordered[round(share * (len(ordered) - 1))]) for share in (0.05, 0.99))
    return log_energy >= max(loud - settings.vad_range / DB_PER_NAT, quiet + settings.vad_floor * (loud - quiet))
