"""The GameBots2004 protocol, free of I/O: bytes and times go in, bytes and happenings come out."""
