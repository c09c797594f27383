"""Each view is a function from a visit to the values of its template."""
