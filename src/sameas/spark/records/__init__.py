"""Clustering records. `domain` runs on the driver, and the other modules on the executors."""
