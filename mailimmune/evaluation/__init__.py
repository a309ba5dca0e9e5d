"""The daemon's stages, run over a recorded mailbox."""
