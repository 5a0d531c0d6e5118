"""The first half of the analysis: pixels in, numbers out. It decides nothing about anxiety."""
