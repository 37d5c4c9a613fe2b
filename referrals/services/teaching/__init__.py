"""Courses, their lessons and their grades."""
