"""`auwai serve`: the page, live. A server on this machine, in front of one sitting."""
