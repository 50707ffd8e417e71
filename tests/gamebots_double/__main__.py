"""Serve the double until standard input closes. Prints the bot address and the control address."""

import sys

from tests.gamebots_double import GameBotsDouble

with GameBotsDouble(host=sys.argv[1] if sys.argv[1:] else "127.0.0.1") as double:
    print(double.address, double.control_address, flush=True)
    sys.stdin.read()
