"""What each family's operators declare, and the shapes and constants that they accept."""
