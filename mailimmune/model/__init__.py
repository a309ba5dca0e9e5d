"""All that is learned, behind one door."""
