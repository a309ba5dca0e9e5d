"""Fixed receptors that tell a message's kind and urgency, with no lessons."""
