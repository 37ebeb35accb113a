"""What a batch is like, worked out once for every detector."""
