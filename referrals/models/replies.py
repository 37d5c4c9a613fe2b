from django.db import models


class KeptReply(models.Model):
    """The answer to a write that came with an idempotency key, for when it comes again."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="Of the user and key.")
    sealed = models.BinaryField(help_text="Encrypted under the key, which is not stored.")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.digest[:12]
