"""Start PostgreSQL with pgvector, Valkey and an S3 store on loopback, for development and tests.

python scripts/services.py                    print the settings, and serve until Ctrl-C
python scripts/services.py -- navigator serve run a command with those settings, then stop
python scripts/services.py --install          only install what is missing, and print the PATH to use

Programs that are not on PATH are installed from conda-forge with micromamba. The data is deleted at the end.
"""

import argparse
import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
START_SECONDS = 120
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


class ServiceError(Exception):
    pass


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


class Service:
    """One server with a folder of its own. It can be stopped and started again on the same port."""

    program: str
    packages: tuple[str, ...]
    stop_signal = signal.SIGTERM

    def __init__(self, keep_in: Path | None = None) -> None:
        self._is_kept = keep_in is not None
        self.folder = keep_in or Path(tempfile.mkdtemp(prefix=f"navigator-{self.program}-"))
        self._programs = self.programs() or Path()
        [self.port] = free_ports(1)
        self.password = secrets.token_hex(12)
        self._process: subprocess.Popen[bytes] | None = None

    @classmethod
    def programs(cls) -> Path | None:
        """The folder that holds it, if it is installed."""
        return Path(found).parent if (found := shutil.which(cls.program)) else None

    @property
    def settings(self) -> dict[str, str]:
        raise NotImplementedError

    def _arguments(self) -> list[str]:
        raise NotImplementedError

    def _is_ready(self) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=1):
            return True
        return False

    def _prepare(self) -> None:
        """Once, before the first start."""

    def _furnish(self) -> None:
        """Once, after the first start."""

    def _process_options(self) -> dict[str, Any]:
        return {"cwd": self.folder}

    def _run(self, program: str, *arguments: str, stdin: str = "") -> str:
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, **self._process_options())
        if done.returncode:
            raise ServiceError(f"{program} failed: {done.stderr or done.stdout}")
        return done.stdout

    def _wait_until(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_done():
            if self._process is None or self._process.poll() is not None or time.monotonic() > deadline:
                log = (self.folder / "log").read_text(errors="replace")
                raise ServiceError(f"{self.program} did not start:\n{log[-2000:]}")
            time.sleep(0.05)

    def start(self) -> None:
        if self._process is None:
            with (self.folder / "log").open("ab") as log:
                self._process = subprocess.Popen(
                    [self._programs / self.program, *self._arguments()],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C reaches only us, and we stop it in order
                    **self._process_options(),
                )
            self._wait_until(self._is_ready)

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.send_signal(self.stop_signal)
            try:
                process.wait(60)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def __enter__(self) -> Self:
        try:
            self._prepare()
            self.start()
            self._furnish()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if not self._is_kept:
            shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    program, packages = "postgres", ("postgresql", "pgvector")
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    user = "navigator"

    def __init__(self, keep_in: Path | None = None, **parameters: str) -> None:
        super().__init__(keep_in)
        # The data is thrown away, so nothing needs to reach the disk.
        hasty = dict.fromkeys(("fsync", "synchronous_commit", "full_page_writes"), "off")
        self._parameters = hasty | {"max_connections": "300", "unix_socket_directories": ""} | parameters

    @classmethod
    def programs(cls) -> Path | None:
        """The first on PATH that has pgvector."""
        for folder in os.get_exec_path():
            if found := shutil.which("postgres", path=folder):
                programs = Path(found).resolve().parent
                with suppress(OSError):
                    shared = subprocess.check_output([programs / "pg_config", "--sharedir"], text=True)
                    if Path(shared.strip(), "extension", "vector.control").is_file():
                        return programs
        return None

    def url(self, database: str = "navigator") -> str:
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self.port}/{database}"

    @property
    def settings(self) -> dict[str, str]:
        return {"NAVIGATOR_DATABASE_URL": self.url()}

    def _process_options(self) -> dict[str, Any]:
        """PostgreSQL refuses to run as root."""
        return super()._process_options() | ({"user": "nobody", "extra_groups": []} if IS_ROOT else {})

    def _prepare(self) -> None:
        if (self.folder / "data").exists():
            self.password = (self.folder / "password").read_text()
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "password").write_text(self.password)
        if IS_ROOT:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        # Most servers sort text by a language's rules, so this one does too.
        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US")
        access = (f"--username={self.user}", "--pwfile=password", "--auth=scram-sha-256")
        self._run("initdb", "--no-sync", "--pgdata=data", *locale, *access)

    def _arguments(self) -> list[str]:
        parameters = [f"--{name}={value}" for name, value in self._parameters.items()]
        return ["-D", "data", "-h", HOST, "-p", str(self.port), *parameters]

    def _is_ready(self) -> bool:
        with suppress(ServiceError):
            return bool(self._run("pg_isready", "-h", HOST, "-p", str(self.port), "-U", self.user))
        return False

    def _furnish(self) -> None:
        create = "SELECT 'CREATE DATABASE navigator' FROM pg_database HAVING every(datname <> 'navigator')"
        self._run(
            "psql", "--no-psqlrc", "-v", "ON_ERROR_STOP=1", self.url("postgres"), stdin=rf"{create} \gexec"
        )


class Valkey(Service):
    program, packages = "valkey-server", ("valkey-server",)

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{HOST}:{self.port}/0"

    @property
    def settings(self) -> dict[str, str]:
        return {"NAVIGATOR_REDIS_URL": self.url}

    def _arguments(self) -> list[str]:
        return ["--bind", HOST, "--port", str(self.port), "--requirepass", self.password, "--save", ""]


class S3(Service):
    program, packages = "weed", ("seaweedfs",)
    stop_signal = getattr(signal, "SIGKILL", signal.SIGTERM)  # it lingers for many seconds otherwise
    bucket = access_key = "navigator"

    def __init__(self) -> None:
        super().__init__()
        names = [
            f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = self._ports["s3.port"]

    @property
    def settings(self) -> dict[str, str]:
        return {
            "NAVIGATOR_S3_URL": f"s3://{self.bucket}",
            "NAVIGATOR_S3_ENDPOINT": f"http://{HOST}:{self.port}",
            "NAVIGATOR_S3_ACCESS_KEY": self.access_key,
            "NAVIGATOR_S3_SECRET_KEY": self.password,
        }

    def _prepare(self) -> None:
        credentials = [{"accessKey": self.access_key, "secretKey": self.password}]
        identity = {"name": "navigator", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def _arguments(self) -> list[str]:
        options = self._ports | {
            "dir": self.folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 100,
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
        }
        return ["server", "-s3", *(f"-{name}={value}" for name, value in options.items())]

    def _furnish(self) -> None:
        master = f"-master={HOST}:{self._ports['master.port']}.{self._ports['master.port.grpc']}"
        commands = f"s3.bucket.create -name {self.bucket}\ns3.bucket.list\n"
        self._wait_until(lambda: "size:" in self._run("weed", "shell", master, stdin=commands))

    def stop(self) -> None:
        super().stop()
        for name, port in self._ports.items():  # it offers no way to put these in its own folder
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)


SERVICES: dict[str, type[Service]] = {"postgres": Postgres, "valkey": Valkey, "s3": S3}


def install(services: list[type[Service]]) -> None:
    """Put the programs on this process's PATH, installing those that are missing."""
    if all(service.programs() for service in services):
        return
    # Root's own cache is closed to the user that PostgreSQL runs as.
    cache = (
        Path("/var/cache") if IS_ROOT else Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    )
    prefix = cache / "knowledge-navigator" / "services"
    os.environ["PATH"] += f"{os.pathsep}{prefix / 'bin'}"
    if missing := [name for service in services if not service.programs() for name in service.packages]:
        if not shutil.which("micromamba"):
            raise ServiceError(f"Install micromamba, or put these on PATH yourself: {', '.join(missing)}.")
        verb = "install" if (prefix / "conda-meta").is_dir() else "create"
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "-c", "conda-forge"]
        if subprocess.run(["micromamba", verb, *options, *missing], stdout=sys.stderr).returncode:
            raise ServiceError(f"micromamba could not install {', '.join(missing)}.")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=SERVICES, help="start this one; may be repeated")
    parser.add_argument("--install", action="store_true", help="start nothing, and print the PATH to use")
    parser.add_argument("command", nargs="*")
    arguments = parser.parse_args()
    chosen = [SERVICES[name] for name in dict.fromkeys(arguments.only or SERVICES)]
    install(chosen)
    if arguments.install:
        print(os.environ["PATH"])
        return 0
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        settings: dict[str, str] = {}
        for service in chosen:
            settings |= stack.enter_context(service()).settings
        if arguments.command:
            return subprocess.run(arguments.command, env=os.environ | settings).returncode
        print(
            *(f"export {name}={shlex.quote(value)}" for name, value in settings.items()), sep="\n", flush=True
        )
        print("Running. Ctrl-C stops them and deletes their data.", file=sys.stderr)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except (ServiceError, OSError) as error:
        sys.exit(str(error))
