"""Each family's test cases, and how a failed one is made smaller."""
