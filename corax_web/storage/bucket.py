from http import HTTPStatus
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3File, S3Storage

from corax_web.storage.private import PrivateStorage

SPOOL_BYTES = 32_000_000


class BucketStorage(PrivateStorage, S3Storage):  # type: ignore[misc]
    """boto3 takes the endpoint, the region and the keys from its own environment variables."""

    faults = (Boto3Error, BotoCoreError, ClientError)

    def __init__(self, **options: Any) -> None:
        super().__init__(
            # Left to guess, it marks .gz files as encoded, and some servers then unpack them.
            object_parameters={"ContentType": "application/octet-stream"},
            # By default a download of any size is held in memory.
            max_memory_size=SPOOL_BYTES,
            **options,
        )

    def _open(self, name: str, mode: str = "rb") -> S3File:
        """Fetch it now: as on a disk, a file that has been opened can be read though erased."""
        file = super()._open(name, mode)
        try:
            return file.open()
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == HTTPStatus.NOT_FOUND:
                raise FileNotFoundError(name) from error
            raise
