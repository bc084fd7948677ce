"""Telling authors apart: mentions -> statistics -> partitions of name blocks -> people."""
