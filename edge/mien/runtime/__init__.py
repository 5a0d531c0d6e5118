"""`mien run`: the loop that joins the analysis to time, a camera and the outputs."""
