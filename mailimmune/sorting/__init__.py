"""Pure decisions: verdicts and safeguards to moves, folder changes to lessons."""
