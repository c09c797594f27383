"""The terminal view. Every cell is a `Text` and never a string, which Textual would read as markup."""
