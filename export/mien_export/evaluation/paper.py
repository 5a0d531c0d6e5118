"""Tables 1 and 2 of "Local Learning with Deep and Handcrafted Features", in percent."""

COLUMNS = {
    "fer2013": "FER2013",
    "fer+": "FER+",
    "affectnet8": "AffectNet, 8-way",
    "affectnet7": "AffectNet, 7-way",
}

# For each column, without and with flipped training images.
Row = tuple[float | None, ...]
EARLIER_WORK: dict[str, Row] = {
    "Ionescu et al.": (67.48, None, None, None, None, None, None, None),
    "Tang": (None, 71.16, None, None, None, None, None, None),
    "Yu et al.": (None, 72.00, None, None, None, None, None, None),
    "Kim et al.": (None, 72.72, None, None, None, None, None, None),
    "Barsoum et al.": (None, None, None, 84.99, None, None, None, None),
    "Li et al. [21]": (None, 70.66, None, None, None, None, None, None),
    "Connie et al.": (None, 73.40, None, None, None, None, None, None),
    "Mollahosseini et al.": (None, None, None, None, None, 58.00, None, None),
    "Li et al. [23]": (None, None, None, None, None, None, 55.33, None),
    "Zeng et al.": (None, None, None, None, None, 57.31, None, None),
    "Hua et al.": (None, 71.91, None, None, None, None, None, 62.11),
}
PARTS: dict[str, Row] = {
    "BOVW": (65.70, 66.23, 79.60, 80.65, 47.53, 48.30, 51.51, 52.29),
    "pre-trained VGG-face": (65.65, 65.78, 81.54, 81.73, 49.28, 50.08, 54.14, 54.94),
    "fine-tuned VGG-face": (71.50, 72.11, 84.35, 84.79, 58.77, 58.93, 62.54, 62.66),
    "fine-tuned VGG-f": (69.38, 70.30, 85.72, 86.01, 55.85, 56.03, 60.40, 60.51),
    "VGG-13": (66.31, 66.51, 84.38, 84.41, 40.50, 41.75, 44.60, 44.57),
}
FUSED: dict[str, Row] = {
    "CNNs and BOVW + global SVM": (73.34, 73.25, 86.68, 86.96, 59.20, 59.30, 63.20, 62.91),
    "CNNs and BOVW + local SVM": (74.92, 75.42, 87.76, 87.25, 59.45, 59.58, 62.94, 63.31),
}
