"""Referrals as DICOM: a de-identified image, and a structured report that points into it."""
