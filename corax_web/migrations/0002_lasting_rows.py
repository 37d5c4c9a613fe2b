"""The database itself keeps every audit row as it was written, and every account."""

from django.db import migrations

KEEP = """
    CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE restrict_violation USING MESSAGE = TG_OP || ' is refused: ' || TG_ARGV[0];
    END $$;

    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON referrals_auditentry
    EXECUTE FUNCTION refuse_change('the audit trail is only added to');

    CREATE TRIGGER never_deleted BEFORE DELETE OR TRUNCATE ON accounts_user
    EXECUTE FUNCTION refuse_change('accounts are disabled, not deleted');
"""


class Migration(migrations.Migration):
    dependencies = [
        ("corax_web", "0001_queue"),
        ("accounts", "0001_initial"),
        ("referrals", "0001_initial"),
    ]
    operations = [migrations.RunSQL([KEEP], "DROP FUNCTION refuse_change CASCADE")]
