import pytest

from corax_web.accounts.authentication import issue_token
from corax_web.accounts.first_account import first_account_path
from corax_web.accounts.models import Token, User
from referrals.models import Study
from tests.referrals.factories import make_user

pytestmark = pytest.mark.django_db
PASSWORD = "a password for tests"


def sign_up(client, path, username):
    return client.post(path, {"username": username, "password1": PASSWORD, "password2": PASSWORD})


def test_the_first_link_works_once_and_hands_over_the_starter_studies(client):
    study = Study.objects.create(name="First", starter="first_case")
    link = first_account_path()
    sign_up(client, f"/account/first/{'0' * 32}/", "guesser")
    sign_up(client, link, "first")
    sign_up(client, link, "second")
    user = User.objects.get()
    assert (user.username, user.is_staff) == ("first", True)
    assert study.memberships.get(role="manager").user == user
    assert first_account_path() is None


def test_guessing_passwords_locks_that_account_and_no_other(client):
    for name in ("first", "second"):
        make_user(name, password=PASSWORD)

    def sign_in(username, password):
        return client.post("/account/sign-in/", {"username": username, "password": password})

    for _ in range(10):
        sign_in("first", "a guess")
    assert sign_in("first", PASSWORD).status_code == 429
    assert sign_in("second", PASSWORD).status_code == 302


def test_signing_out_ends_the_session(client):
    client.force_login(make_user())
    client.post("/account/sign-out/")
    assert client.get("/api/studies/").status_code == 401


def test_a_token_works_until_it_is_revoked_and_is_not_stored(client):
    user = make_user()
    key = issue_token(user, "script")
    headers = {"Authorization": f"Bearer {key}"}
    assert client.get("/api/studies/", headers=headers).status_code == 200
    assert key not in str(list(Token.objects.values()))
    client.force_login(user)
    client.post(f"/account/tokens/{user.tokens.get().pk}/revoke/")
    assert client.get("/api/studies/", headers=headers).status_code == 401
