"""The files that a browser fetches. htmx.min.js is htmx 4.0.1, unchanged, under the licence beside it."""
