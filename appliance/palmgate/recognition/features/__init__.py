"""What is measured on a palm, and how two palms are compared."""
