"""What pages say of builds and branches. It is read from a window of builds or from the derived tables."""
