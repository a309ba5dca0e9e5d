"""The engines of the two papers, built as published. docs/engines.md lists what they leave open."""
