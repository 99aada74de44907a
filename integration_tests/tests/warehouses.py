"""The real warehouses that the tests run on."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from uuid import uuid4

import duckdb
import psycopg2


class DuckDB:
    name = "duckdb"

    def __init__(self, folder):
        self.database = "shop"
        self._file = str(folder / "shop.duckdb")

    def output(self, schema, read_only=False):
        options = {"config_options": {"access_mode": "read_only"}} if read_only else {}
        return {"type": "duckdb", "path": self._file, "schema": schema, "threads": 2, **options}

    def query(self, sql):
        with duckdb.connect(self._file) as connection:
            return connection.execute(sql).fetchall()


class Postgres:
    name = "postgres"

    def __init__(self, port):
        self._port, self.database = port, "postgres"
        database = f"test_{uuid4().hex[:8]}"
        self.query(f"create database {database}")
        self.database = database

    def output(self, schema, read_only=False):
        return {
            "type": "postgres",
            "host": "127.0.0.1",
            "port": self._port,
            "user": "analyst" if read_only else "postgres",
            "password": "",
            "dbname": self.database,
            "schema": schema,
            "threads": 2,
        }

    def query(self, sql, user="postgres"):
        with closing(
            psycopg2.connect(host="127.0.0.1", port=self._port, user=user, dbname=self.database)
        ) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def postgres_server():
    """Yields the port of a new cluster on loopback, with the roles `postgres` and `analyst`."""
    initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    assert initdb, "PostgreSQL is not installed. `make test-services` installs it."
    pg_ctl = os.path.join(os.path.dirname(os.path.realpath(initdb)), "pg_ctl")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def run(*command):
            subprocess.run(
                [*command, "-D", f"{folder}/data"], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run(initdb, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        run(pg_ctl, "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            Postgres(port).query("create role analyst login")
            yield port
        finally:
            run(pg_ctl, "stop", "--mode=immediate")
