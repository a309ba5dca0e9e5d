"""A mail sorter that learns from how you handle your mail."""
