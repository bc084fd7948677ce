"""A built KB, in memory and on disk.

- The arrays: a `segment` is made of `names`, `spelling`, `graph`, `bags` and `vocabulary`.
- Updates: an `overlay` holds the changed rows, and `layers` read them on top of the base's.
- On disk: a `folder`, with its `checksums`, opens as a `snapshot`.
"""
