from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import requests
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from referrals.models import KeptReply, Study
from tests.referrals.factories import Reader, make_user
from tests.referrals.read_studies import downloaded


def post(who, path, body, key="a key"):
    headers = {"Idempotency-Key": key}
    return who.client.post(f"/api/{path}", body, "application/json", headers=headers)


def test_a_repeat_gets_the_first_reply_and_does_nothing(manager):
    first, again = (post(manager, "studies/", {"name": "Once"}) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())
    assert Study.objects.count() == 1
    assert post(manager, "studies/", {"name": "Other"}).status_code == 409


def test_a_key_is_ones_own_for_a_day(manager):
    for who in (manager, Reader(make_user(is_staff=True))):
        post(who, "studies/", {"name": "Once"})
    KeptReply.objects.update(created_at=timezone.now() - timedelta(hours=25))
    post(manager, "studies/", {"name": "Once"})
    assert (Study.objects.count(), KeptReply.objects.count()) == (3, 1)


def test_a_refusal_does_not_use_up_the_key(manager):
    assert post(manager, "studies/", {}).status_code == 400
    assert post(manager, "studies/", {"name": "Mended"}).status_code == 201


def test_an_invitation_is_shown_again_and_still_not_stored(manager, study):
    path = f"studies/{study.pk}/invitations/"
    (link,) = {post(manager, path, {}).json()["link"] for _ in range(2)}
    assert study.invitations.count() == 1
    assert link.split("/")[-2].encode() not in bytes(KeptReply.objects.get().sealed)


def test_an_upload_is_known_by_its_content(manager, study):
    def upload(content):
        file = SimpleUploadedFile("study.zip", content)
        return manager.client.post("/api/archives/", {"file": file}, HTTP_IDEMPOTENCY_KEY="k")

    archive = downloaded(manager.client, study, "archive.zip")
    assert upload(archive).json()["study"] == upload(archive).json()["study"]
    assert Study.objects.count() == 2
    assert upload(archive + b"\0").status_code == 409


def test_twenty_at_once_make_one_study(site):
    name = str(uuid4())
    headers = {"Authorization": f"Bearer {site.api.token}", "Idempotency-Key": name}

    def create(_):
        return requests.post(f"{site.url}/api/studies/", json={"name": name}, headers=headers)

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(create, range(20)))
    assert {reply.status_code for reply in replies} == {201}
    assert len({reply.json()["id"] for reply in replies}) == 1
