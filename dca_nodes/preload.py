"""Imported once on a host, before its nodes fork, so that they share numba and need not each load it.

It must import nothing of this project: a swap has to load agents as they are on disk now.
"""

import os

import numba
import numpy as np

numba.njit(lambda number: number)(0)  # Most of numba loads on first use.
os.register_at_fork(after_in_child=np.random.seed)  # Or all nodes would draw the same numbers.
