"""The face models and the sample clip, made from a user's faces in place of mien's data sets."""
