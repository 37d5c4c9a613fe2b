from django.db import models

from referrals.models.readings import Reading
from referrals.models.studies import Study


class Outcome(models.Model):
    """A reading that counts, against the newest reference. It is derived, and rewritten at will.

    It is packed so that the dashboard reads a large study in one narrow scan.
    """

    reading = models.OneToOneField(Reading, models.CASCADE, primary_key=True)
    study = models.ForeignKey(Study, models.CASCADE, related_name="outcomes")
    pairs = models.BinaryField(
        null=True,
        help_text="One record: see services.evaluation.outcomes.layout. Null until it is scored.",
    )

    class Meta:
        indexes = [models.Index(fields=["study"], condition=models.Q(pairs=None), name="stale")]

    def __str__(self) -> str:
        return f"Outcome of reading {self.pk}"
