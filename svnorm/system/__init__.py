"""A trained system in a folder: enrolment, verification and identification."""
