"""The engines of the two papers, built as published. docs/engine.md lists what they leave open."""
