"""Pure tables: facts to a decision, a change of home to a lesson, a journal entry to its outcome."""
