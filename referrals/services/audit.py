"""The audit trail."""

from referrals.models import AuditEntry

Action = AuditEntry.Action


def record(action: Action, user_id: int | None, study_id: int | None, **details: object) -> None:
    """Call it in the transaction of what it records. A command at the server has no user."""
    AuditEntry.objects.create(action=action, user_id=user_id, study_id=study_id, details=details)
