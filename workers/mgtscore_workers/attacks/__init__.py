"""RAID's eleven attacks, for training a detector and for testing one."""
