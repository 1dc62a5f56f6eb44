"""Real PostgreSQL servers on loopback, from the build that `make test` installs or else from the PATH."""

import atexit
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psycopg

PASSWORD = "s3cret-pw"
_INSTALLED = Path(sys.prefix, "postgres")
_IS_ROOT = os.geteuid() == 0


def installed():
    """What to give to `needs`."""
    return str(_INSTALLED / "bin/postgres") if _INSTALLED.exists() else "postgres"


def _own_folder():
    """PostgreSQL refuses to run as root, and `nobody` may not be let into the checkout or pytest's folders."""
    folder = Path(tempfile.mkdtemp(prefix="postgres-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if _IS_ROOT:
        shutil.chown(folder, "nobody")
    return folder


@cache
def _programs():
    if _IS_ROOT and _INSTALLED.exists():
        unneeded = shutil.ignore_patterns("include", "*.a", "man", "terminfo", "conda-meta")
        return shutil.copytree(_INSTALLED, _own_folder() / "build", symlinks=True, ignore=unneeded) / "bin"
    return Path(shutil.which(installed())).resolve().parent


def _start(program, *arguments, **options):
    user = {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid, "extra_groups": []} if _IS_ROOT else {}
    environment = {"PGPASSWORD": PASSWORD, "LC_ALL": "C", "TZ": "GMT0"}
    return subprocess.Popen([_programs() / program, *map(str, arguments)], cwd="/", env=environment, **user, **options)


def _run(program, *arguments):
    process = _start(program, *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.communicate()[0]
    assert process.returncode == 0, output


def url_of(*servers, user="postgres", database="postgres"):
    return f"postgresql://{user}:{PASSWORD}@{','.join(f'127.0.0.1:{server.port}' for server in servers)}/{database}"


class Server:
    """A primary, or a streaming replica of one. It runs once it is made."""

    def __init__(self, primary=None, **settings):
        self._folder, self._settings = _own_folder(), {"fsync": "off"} | settings
        self._data = self._folder / "data"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        if primary:
            source = ["-h", "127.0.0.1", "-p", primary.port, "-U", "postgres"]
            _run("pg_basebackup", "-D", self._data, *source, "--write-recovery-conf", "--no-sync", "--checkpoint=fast")
        else:
            (secret := self._folder / "password").write_text(PASSWORD)
            login = ["-U", "postgres", "--auth=password", "--pwfile", secret]
            _run("initdb", "-D", self._data, *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        self.url = url_of(self)
        self.start()
        atexit.register(self.kill)

    def start(self):
        settings = self._settings | {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        options = [f"--{name}={value}" for name, value in settings.items()]
        with (log := self._folder / "log").open("a") as file:
            self._process = _start("postgres", "-D", self._data, *options, stderr=file)
        while self._process.poll() is None:
            with suppress(psycopg.OperationalError):
                return self.sql("SELECT 1")
            time.sleep(0.03)
        raise RuntimeError(log.read_text())

    def sql(self, statement, *values, database="postgres"):
        with psycopg.connect(url_of(self, database=database), autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def kill(self):
        """With no checkpoint, so that the next start recovers as from a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def close(self):
        self.kill()
        shutil.rmtree(self._folder)


class Relay:
    """Stands between a client and a server. It notes each statement, and can break the connection at one."""

    def __init__(self, server):
        self._target, self._listener = server.port, socket.create_server(("127.0.0.1", 0))
        self.port, self.sent, self.on_send = self._listener.getsockname()[1], [], lambda data: True
        self.url = url_of(self) + "?sslmode=disable"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                try:
                    ends = client, socket.create_connection(("127.0.0.1", self._target))
                except ConnectionError:
                    client.close()
                    continue
                for source, sink in ends, ends[::-1]:
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=(source, sink, source is client), daemon=True).start()

    def _pass_on(self, source, sink, is_client):
        """`on_send` returns True to go on, "after" to break once the data has arrived, and else breaks before."""
        with source, suppress(OSError):
            while data := source.recv(1 << 20):
                verdict = not is_client or self.on_send(data)
                self.sent += [data] * is_client
                if verdict is not True:
                    source.shutdown(socket.SHUT_RDWR)
                if verdict:
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def close(self):
        self._listener.close()
