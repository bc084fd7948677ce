"""Opening files, writing them atomically, and the versions and checksums of stored formats."""
