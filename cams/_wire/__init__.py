"""The wire: its messages, sockets and keys. docs/wire-protocol.md specifies it."""
