"""The site, served in this process, beside its workers. Import it once Django is set up."""

import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from waitress.server import create_server

from corax_web.accounts.first_account import first_account_path
from corax_web.runtime.children import Child
from corax_web.wsgi import application
from referrals.queues import Queue
from referrals.services import health, starter_studies

SITE_THREADS = 6


def serve(
    listener: socket.socket,
    database: Sequence[Child],
    queues: Sequence[Queue],
    say: Callable[[str], None],
) -> None:
    """Run until interrupted."""
    call_command("migrate", verbosity=0, skip_checks=True)
    starter_studies.provide()
    site = create_server(
        application,
        sockets=[listener],
        threads=SITE_THREADS,
        max_request_body_size=settings.MAX_REQUEST_BYTES,
        ident="CoRaX",
    )
    with ExitStack() as stack:
        workers = [stack.enter_context(worker(queue)) for queue in queues]
        threading.Thread(target=site.run, daemon=True).start()
        address = settings.PUBLIC_URL or "http://{}:{}".format(*listener.getsockname())
        if path := first_account_path():
            say(f"Create the first account with this one-time link:\n\n    {address}{path}\n")
        children = [*database, *workers]
        watch(children, until=lambda: not queues or health.is_healthy())
        connection.close()
        say(f"CoRaX is ready at {address} with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        watch(children, until=lambda: False)


def worker(queue: Queue) -> Child:
    # -P keeps the working folder from shadowing the installed package.
    command = [sys.executable, "-P", "-m", "corax_web", "worker", "--queue", queue]
    # A job is written whole or not at all, so there is nothing to wait for.
    return Child(f"The {queue} worker", command, signal.SIGKILL)


def watch(children: Sequence[Child], until: Callable[[], bool]) -> None:
    while not until():
        for child in children:
            child.keep_alive()
        time.sleep(0.2)
