"""A KB that is built from linked text trains its own linker."""

from sameas.linking.wiki.own_linker import train_own_linker

__all__ = ["train_own_linker"]
