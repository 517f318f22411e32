"""`obx serve` as a process of its own, on a free loopback port."""

import http.client
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from typing import NamedTuple


class Reply(NamedTuple):
    status: int
    body: dict


class Service(NamedTuple):
    process: subprocess.Popen
    port: int

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)

    def request(self, route, body=None, **headers):
        """A dictionary is sent as JSON, and no body makes it a GET."""
        content = json.dumps(body) if isinstance(body, dict) else body
        with closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", route, content, headers)
            return reply_on(connection)


def reply_on(connection):
    response = connection.getresponse()
    return Reply(response.status, json.loads(response.read()))


@contextmanager
def listening(command, folder, token=""):
    """Run a command that says on standard error where it listens."""
    environment = {**os.environ, "OBX_TOKEN": token}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            said = []
            for line in process.stderr:
                said.append(line)
                if line.startswith("Listening on"):
                    break
            assert said and said[-1].startswith("Listening on"), "".join(said)
            yield Service(process, int(said[-1].rpartition(":")[2]))
        finally:
            process.kill()


def serving(folder, *arguments, token=""):
    command = [sys.executable, "-m", "obx", "serve", *map(str, arguments), "--port", "0"]
    return listening(command, folder, token)
