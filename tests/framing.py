"""A picture as a camera that is aimed in another way would give it."""

import cv2
import numpy as np


def _warped(picture, matrix):
    size = picture.shape[1::-1]
    return cv2.warpAffine(picture, np.float32(matrix), size, borderMode=cv2.BORDER_REPLICATE)


def shrunk(picture, scale):
    height, width = picture.shape[:2]
    smooth = cv2.GaussianBlur(picture, None, 0.3 / scale)
    return _warped(smooth, cv2.getRotationMatrix2D((width / 2, height / 2), 0, scale))


def shifted(picture, share_of_width):
    return _warped(picture, [[1, 0, share_of_width * picture.shape[1]], [0, 1, 0]])
