"""What joins repositories: the packages that they offer, the versions that they ask for, and their wires."""
