"""`obx workbench` as a process of its own, on a free loopback port."""

import http.client
import json
import subprocess
import sys
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit


class Running(NamedTuple):
    process: subprocess.Popen
    address: str

    @property
    def port(self):
        return urlsplit(self.address).port

    @property
    def token(self):
        return parse_qs(urlsplit(self.address).query)["token"][0]

    def request(self, path, body=None, **headers):
        """The status and the text. No body makes it a GET."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)) as connection:
            content = None if body is None else json.dumps(body)
            connection.request("GET" if body is None else "POST", path, content, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def ask(self, name, **body):
        """The status, and the reply's lines merged into one object."""
        status, text = self.request(f"/{self.token}/ask/{name}", body)
        return status, {k: v for line in text.splitlines() for k, v in json.loads(line).items()}


@contextmanager
def workbench_process(folder, *arguments):
    command = [sys.executable, "-m", "obx", "workbench", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield Running(process, address)
        finally:
            process.kill()
