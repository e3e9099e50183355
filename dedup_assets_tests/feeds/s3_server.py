"""moto's S3 server on loopback."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

KEY, SECRET = "testing", "testing-secret"


@dataclass
class S3Server:
    url: str
    client: Any

    @property
    def environment(self):
        """The variables that point any S3 client at this server."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def bucket(self, objects=()):
        """Makes a new bucket that holds these keys and bytes, and gives its `s3://` location."""
        location = f"s3://bucket-{uuid.uuid4().hex[:12]}"
        self.client.create_bucket(Bucket=location.removeprefix("s3://"))
        for key, body in dict(objects).items():
            self.put(location, key, body)
        return location

    def put(self, bucket, key, body):
        self.client.put_object(Bucket=bucket.removeprefix("s3://"), Key=key, Body=body)


@contextmanager
def s3_server():
    import boto3
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        client = boto3.client("s3", "us-east-1", endpoint_url=url, aws_access_key_id=KEY, aws_secret_access_key=SECRET)
        yield S3Server(url, client)
    finally:
        server.stop()
        S3FileSystem.clear_instance_cache()  # or the next test would get one that points here
