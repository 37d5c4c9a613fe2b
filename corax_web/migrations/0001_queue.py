"""The PGMQ schema that Celery's default broker uses. It is plain SQL and needs no extension."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def install_queue(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    from pgmq.install import get_embedded_install_sql

    with editor.connection.cursor() as cursor:
        cursor.execute("SELECT to_regnamespace('pgmq') IS NULL")
        if cursor.fetchone() == (True,):
            cursor.execute(get_embedded_install_sql())
        for queue in ("referrals", "speech", "bulk"):
            cursor.execute("SELECT pgmq.create(%s)", [queue])


class Migration(migrations.Migration):
    operations = [migrations.RunPython(install_queue, migrations.RunPython.noop)]
