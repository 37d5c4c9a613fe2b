"""Whether the database has this release's tables."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader


def is_migrated() -> bool:
    loader = MigrationLoader(connection)
    return set(loader.applied_migrations) >= set(loader.graph.nodes)


def migrate() -> None:
    # With nothing to apply, the command would still build every model and permission.
    if not is_migrated():
        call_command("migrate", verbosity=0, skip_checks=True)
