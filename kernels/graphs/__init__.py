"""Algorithms on a weighted directed graph whose nodes are numbers. Ties go to the lowest number."""
