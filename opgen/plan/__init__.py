"""Which C functions a project has, each one's signature, and how each one loops."""
