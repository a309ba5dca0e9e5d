"""What the store holds, put for people to read."""
