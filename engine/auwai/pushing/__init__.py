"""`push`: choosing what may leave the machine, and sending it."""
