"""The causes for which a sign has no position. Each value is the text that users see."""

from __future__ import annotations

from enum import Enum


class Failure(Enum):
    NO_CAMERA = "no valid calibration"
    IMAGE_SIZE = "the calibration does not fit the images"
    NO_POSES = "no TF, odometry or GPS"
    POSE_GAP = "no pose at their stamps"
    TWO_PARENTS = "a TF frame has two parents"
    INACCURATE_FIXES = "the hdop or covariance of the fixes is too high"
    FROZEN_FIXES = "they moved in the images while the fixes did not"
    FIX_GAP = "no fix at their stamps"
    FEW_VIEWS = "too few views"
    UNCONSTRAINED = "too little parallax"
    INCONSISTENT = "no fixed point fits their views"
    POSSIBLY_MOVING = "on a vehicle, or the camera's direction or speed is wrong"
    MOVING = "on a vehicle"
    CONTRADICTION = "the motion in the images contradicts the track"
