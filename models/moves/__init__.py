"""What players of each rating would play."""
