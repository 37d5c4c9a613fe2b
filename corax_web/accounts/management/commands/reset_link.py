from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from corax.errors import InputError
from corax_web.accounts import resets
from corax_web.accounts.models import User


class Command(BaseCommand):
    help = "Print a one-time link with which someone sets a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: str, username: str, **options: Any) -> None:
        account = User.objects.filter(username=username, stand_in=False).first()
        if account is None:
            raise CommandError(f"There is no account named {username}.")
        try:
            path = reverse("reset-password", args=resets.link_arguments(account, None))
        except InputError as error:
            raise CommandError(error) from error
        if not settings.PUBLIC_URL:
            self.stderr.write("CORAX_PUBLIC_URL is not set, so put the site's address before this:")
        self.stdout.write(settings.PUBLIC_URL + path)
