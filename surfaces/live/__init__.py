"""What is going on in one repository, as plain rows for the dashboard and the terminal view.

Nothing here reads the working tree or waits for an index, and no answer grows with the length of the log. Every text
is as its author wrote it, so whoever shows it must escape it. A `time` is in nanoseconds since 1970.
"""
