"""The figures on alerts. Each comes from the device's own judge, on people it never saw."""
