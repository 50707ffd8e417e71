"""The browser console: watch a mind, steer it, and play with or against it. docs/console.md is its manual."""

from dca_nodes.console.server import Console as Console
