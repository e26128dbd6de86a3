"""What the references say about a call, or about a whole model."""
