"""Readers that turn users' files into a workspace's rows: `tables`, and the other formats that `kinds` lists."""
