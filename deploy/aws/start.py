"""What a Lambda function runs: `serve` or `work`, with its settings from Parameter Store.

The Lambda Web Adapter turns each invocation into an HTTP request to AWS_LWA_PORT.
"""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import boto3
from botocore.exceptions import BotoCoreError, ClientError

PORT = os.environ["AWS_LWA_PORT"]


def stored_settings(path: str) -> dict[str, str]:
    """Each parameter under the path is a variable of its last name."""
    try:
        pages = boto3.client("ssm").get_paginator("get_parameters_by_path")
        found = pages.paginate(Path=path, WithDecryption=True).search("Parameters")
        settings = {each["Name"].rpartition("/")[2]: each["Value"] for each in found}
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"The settings under {path} cannot be read ({error}); in a VPC, add a route to SSM.")
    # Without the one, documents would go to a disk that vanishes; without the other, to anyone.
    for name in ("NAVIGATOR_DATABASE_URL", "NAVIGATOR_API_KEY"):
        if name not in settings:
            sys.exit(f"Parameter Store has no {path}/{name}; run deploy/aws/deploy.sh, which adds it.")
    return settings


class Schedule(BaseHTTPRequestHandler):
    """Jobs run within an invocation, since the function is frozen as soon as that is answered."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seconds = os.environ["WORK_SECONDS"]
        status = subprocess.call(["navigator", "worker", "--until-empty", "--max-seconds", seconds])
        body = json.dumps({"exit_status": status}).encode()
        self.send_response(500 if status else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    os.environ.update(stored_settings(os.environ["SETTINGS_PATH"]))
    if sys.argv[1] == "work":
        HTTPServer(("127.0.0.1", int(PORT)), Schedule).serve_forever()
    os.execvp("navigator", ["navigator", "serve", "--port", PORT])
