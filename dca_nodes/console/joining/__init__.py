"""People who join a running match from the browser, each as a player of their own."""
