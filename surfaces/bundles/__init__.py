"""The record for other people: signed bundles out of one store and into another, reports and tables."""
