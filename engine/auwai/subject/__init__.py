"""What is being read: the tree or a change, behind one interface."""
