"""The one-time link that creates the first account. It dies once any account exists."""

from django.contrib.auth.forms import BaseUserCreationForm
from django.db import connection, transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac

from corax_web.accounts.models import User
from referrals.services.intake import starter_studies


def first_account_path() -> str | None:
    if User.objects.exists():
        return None
    key = salted_hmac("first-account", "", algorithm="sha256").hexdigest()[:32]
    return reverse("first-account", args=[key])


@transaction.atomic
def create_first_account(form: BaseUserCreationForm[User]) -> User | None:
    """None if someone else used the link first."""
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {User._meta.db_table} IN EXCLUSIVE MODE")
    if User.objects.exists():
        return None
    form.instance.is_staff = form.instance.is_superuser = True
    user = form.save()
    starter_studies.hand_over()
    return user
