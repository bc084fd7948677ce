"""Benchmarks of every command: start-up, scaling, Ctrl-C, kills and full disks."""
