"""Databases that the tests make: SQLite, DuckDB, and a PostgreSQL server of their own."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy

PASSWORD = "hush-7x"


def _programs():
    """Debian keeps the server off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL's initdb is not installed")
    return found[-1].parent


@contextmanager
def postgresql_server():
    """Its URL, with a password. The server refuses to run as root."""
    programs, owner = _programs(), "nobody" if os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, owner)

        def call(program, *arguments):
            command = [programs / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        call(
            "initdb",
            "--username=obx",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--no-sync",
            "--encoding=UTF8",
            "--locale=C",
        )
        settings = f"-p {port} -h 127.0.0.1 -k '' -c fsync=off"
        call("pg_ctl", "--options", settings, "--log=log", "--wait", "start")
        try:
            yield f"postgresql+psycopg://obx:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "--mode=immediate", "stop")


def execute(url, *statements):
    """The rows of the last statement."""
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        for statement in statements:
            as_written = {"no_parameters": True}
            result = connection.exec_driver_sql(statement, execution_options=as_written)
        return list(map(tuple, result)) if result.returns_rows else []
