"""Safe defaults and the log, on a real site with an https address behind a proxy."""

import json
import os
import pty
import subprocess
import sys
from contextlib import contextmanager

import pytest
import requests

from tests.outside import PUBLIC_URL, through_proxy
from tests.server import (
    PASSWORD,
    USERNAME,
    Api,
    Server,
    first_token,
    plain_environment,
    post_form,
    run_corax,
)

REPORT = "Normal, says Mrs Telling of ward nine."
SIGN_IN = f"{PUBLIC_URL}/account/sign-in/"
# Python runs this at the start of the site and of each worker.
WATCHER = """
import sys

POOL = ("concurrent.futures.", "corax_web.runtime.")

def watch(event, arguments):
    dials = event == "socket.connect" and not isinstance(arguments[1], str)
    # waitress looks up its default address, a number, although it is handed a socket.
    looks_up = event == "socket.getaddrinfo" and arguments[0] != "0.0.0.0"
    # A process pool speaks in pickles with its own children.
    unpickles = event == "pickle.find_class" and not arguments[0].startswith(POOL)
    if dials or looks_up or unpickles:
        with open({path!r}, "a") as seen:
            print(event, arguments, file=seen)

print("watching", file=open({path!r}, "a"), flush=True)
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("production")
    (folder / "sitecustomize.py").write_text(WATCHER.format(path=str(folder / "seen")))
    environment = {"CORAX_PUBLIC_URL": "HTTPS://Corax.test:443/", "CORAX_LOG_LEVEL": "info"}
    environment["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(folder), os.getenv("PYTHONPATH")])
    )
    with Server(folder / "data", environment=environment) as server:
        session = through_proxy(server.url)
        server.api = Api(PUBLIC_URL, first_token(session, server.first_account_link), session)
        yield server


def entries(site):
    """The log, which shares its file with what `corax serve` says as it starts."""
    after_start = site.log.read_text().partition("Ctrl-C stops it.\n")[2]
    return [json.loads(line) for line in after_start.splitlines()]


def test_django_s_deployment_check_is_clean(site):
    arguments = ["manage", "check", "--deploy", "--fail-level", "WARNING"]
    result = run_corax(*arguments, environment=site.environment)
    assert result.stdout == "System check identified no issues (0 silenced).\n", result.stderr


def test_only_the_health_checks_answer_over_plain_http(site):
    plain = requests.get(f"{site.url}/account/sign-in/", allow_redirects=False)
    assert (plain.status_code, plain.headers["Location"]) == (301, SIGN_IN)
    for path in ("healthz", "healthz/site"):
        assert requests.get(f"{site.url}/{path}", allow_redirects=False).status_code == 200
    page = through_proxy(site.url).get(SIGN_IN, allow_redirects=False)
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert [cookie.secure for cookie in page.cookies] == [True]


def test_sign_in_is_throttled_by_the_address_that_the_proxy_saw(site):
    def sign_in(address, password, claimed):
        session = through_proxy(site.url, address)
        session.headers["X-Forwarded-For"] = claimed
        return post_form(session, SIGN_IN, username=USERNAME, password=password)

    for attempt in range(10):
        sign_in("192.0.2.66", "a wrong guess", claimed=f"192.0.2.{attempt}")
    assert sign_in("192.0.2.66", PASSWORD, claimed="192.0.2.99").status_code == 429
    assert sign_in("192.0.2.67", PASSWORD, claimed="192.0.2.66").url == f"{PUBLIC_URL}/"


def test_the_main_job_dials_no_host_and_unpickles_nothing(site):
    study = site.api.new_study(findings=["Lung Lesion"])
    site.api.add_case(study, 1)
    site.api.post(f"studies/{study}/launch/")
    site.api.wait_until_scored(study)
    assert site.api.analysis(site.api.submit_next(study))["referrals"]
    seen = (site.data_dir.parent / "seen").read_text().splitlines()
    assert seen.count("watching") >= 4
    assert set(seen) == {"watching"}


@contextmanager
def refusing(site, table):
    """The database refuses new rows, with an error that quotes the report."""
    with site.database(autocommit=True) as database:
        database.execute(
            "CREATE FUNCTION quote() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN RAISE check_violation USING MESSAGE = '{REPORT}'; END $$;"
            f" CREATE TRIGGER quote BEFORE INSERT ON referrals_{table} EXECUTE FUNCTION quote()"
        )
        yield
        database.execute("DROP FUNCTION quote CASCADE")


def test_failures_are_logged_without_what_users_sent(site):
    api = site.api
    reading = api.post("studies/1/next/")["id"]
    with refusing(site, "report"):
        failed = api.request("POST", f"readings/{reading}/submit/", json={"text": REPORT})
        assert failed.status_code == 500
    with refusing(site, "referral"):
        api.post(f"readings/{reading}/submit/", text=REPORT)
        assert api.analysis(reading)["state"] == "failed"
    api.request("POST", "studies/1/cases/", files={"file": ("Telling.dcm", b"Telling" * 99)})
    stranger, link = through_proxy(site.url), f"{PUBLIC_URL}/account/join/TellingKey/"
    assert stranger.post(f"{link}?code=Telling").status_code == 403
    post_form(stranger, SIGN_IN, username="Telling password", password="in the wrong field")
    requests.get(f"{site.url}/healthz", headers={"Host": "telling.test"})

    log = site.log.read_text() + (site.data_dir / "postgres.log").read_text()
    assert "telling" not in log.lower()
    assert api.token not in log
    assert log.count(site.first_account_link.split("/")[-2]) == 1

    failures = [each for each in entries(site) if "IntegrityError" in str(each.get("exceptions"))]
    in_site, in_worker = failures
    assert (in_site["route"], in_site["status"]) == ("api:reading-submit", 500)
    assert in_worker["message"].startswith("analysis run")
    wrapper, cause = in_worker["exceptions"]
    assert cause["type"] == "psycopg.errors.CheckViolation"
    assert any("services/reading/analysis.py" in frame for frame in wrapper["frames"])
    requests_made = [(each["route"], each["status"]) for each in entries(site) if "route" in each]
    assert ("join", 403) in requests_made


STRAYS = """
import django, logging, threading, warnings
django.setup()
from corax_web.logs import capture_strays
capture_strays()
secret = "Tell" + "ing"
warnings.warn(secret)
logging.getLogger("referrals").info("Routine")
logging.getLogger("library").warning(f"Cannot serve {secret}")
logging.getLogger("library").warning("Try %(try)d at %(url)s", {"try": 3, "url": secret})
logging.getLogger("referrals").warning("Job %s: %s", 7, ValueError(secret))
thread = threading.Thread(target=int, args=[secret])
thread.start(), thread.join()
open(secret)
"""


def test_a_terminal_gets_plain_lines_and_stray_errors_are_withheld_too(tmp_path):
    ours = {"CORAX_DATA_DIR": str(tmp_path), "DJANGO_SETTINGS_MODULE": "corax_web.settings"}
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", STRAYS], env=plain_environment() | ours, stderr=terminal)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as file:
        shown = file.read(4096).decode()
    assert "Telling" not in shown
    assert [line[9:] for line in shown.splitlines() if not line.startswith(" ")] == [
        "WARNING library: [withheld]",
        "WARNING Try 3 at [withheld]",
        "WARNING Job 7: ValueError",
        "CRITICAL Uncaught exception",
        "CRITICAL Uncaught exception",
    ]
    assert "  FileNotFoundError (No such file or directory)" in shown
