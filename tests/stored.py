"""What an installation holds, in a form that can be compared."""

import hashlib

# A restore ends the leases of unfinished jobs.
DIGEST = """
    SELECT count(*), md5(string_agg(row, '' ORDER BY row COLLATE "C"))
    FROM (SELECT md5((to_jsonb(each) - 'lease_until')::text) AS row FROM {} each) rows
"""


def table_digests(connection):
    """Each table's count of rows, and a hash of them all."""
    connection.execute("SET TIME ZONE 'UTC'")
    tables = connection.execute(
        "SELECT tablename FROM pg_tables"
        " WHERE schemaname = 'public' AND tablename != 'django_migrations'"
    )
    return {name: connection.execute(DIGEST.format(name)).fetchone() for (name,) in tables}


def file_digests(data_dir):
    root = data_dir / "files"
    return {
        str(path.relative_to(root)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in root.rglob("*")
        if path.is_file()
    }


def bucket_digests(client, bucket):
    keys = [each["Key"] for each in client.list_objects_v2(Bucket=bucket).get("Contents", [])]
    return {
        key: hashlib.sha256(client.get_object(Bucket=bucket, Key=key)["Body"].read()).hexdigest()
        for key in keys
    }
