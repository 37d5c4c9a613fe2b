from django.db import models

from referrals.models.readings import Reading
from referrals.models.references import ReferenceStandard


class Lesson(models.Model):
    """A course's reading judged against one reference. It is derived, and rewritten at will."""

    reading = models.OneToOneField(Reading, models.CASCADE, primary_key=True)
    reference = models.ForeignKey(ReferenceStandard, models.CASCADE, related_name="+")
    findings = models.JSONField(help_text="Rows of finding, result, zone and kind of miss.")
    coverage = models.JSONField(help_text="The share of each lung zone that was looked at.")

    def __str__(self) -> str:
        return f"Lesson of reading {self.pk}"
