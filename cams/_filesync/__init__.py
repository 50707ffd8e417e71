"""Copies a node's own files to the host that runs it: what it uses, packed by content and unpacked there."""
