from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from referrals import access
from referrals.access import signed_in
from referrals.links import public_url
from referrals.models import Experience, Invitation, Membership, Role, Study
from referrals.services.setup import people
from referrals.views.base import managed_study, refusal_as_message

LOOPBACK = ("127.0.0.1", "localhost", "::1")
COURSE_ROLES = {Role.READER: "Learner", Role.MANAGER: "Teacher"}
CLASS_SIZE = 30


def roles_in(study: Study) -> list[tuple[str, str]]:
    return list((dict(Role.choices) | (COURSE_ROLES if study.feedback else {})).items())


class InvitationForm(forms.ModelForm[Invitation]):
    places = forms.IntegerField(label="People it admits", min_value=1, max_value=people.MAX_PLACES)
    experience = forms.ChoiceField(
        choices=[("", "Not recorded"), *Experience.choices], required=False
    )
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=people.MAX_INVITATION_DAYS,
        initial=people.DEFAULT_INVITATION_DAYS,
    )

    class Meta:
        model = Invitation
        fields = ["note", "role", "experience", "places"]

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, initial={"places": CLASS_SIZE if study.feedback else 1})
        self.fields["role"] = forms.ChoiceField(choices=roles_in(study))


class MemberForm(forms.ModelForm[Membership]):
    class Meta:
        model = Membership
        fields = ["role", "experience", "active"]


@never_cache
@require_http_methods(["GET", "POST"])
def members(request: HttpRequest, pk: int) -> HttpResponse:
    study = managed_study(request, pk)
    form, link = InvitationForm(study, request.POST or None), ""
    if form.is_valid():
        with refusal_as_message(request):
            key = people.invite(study, signed_in(request), **form.cleaned_data)
            link = public_url(request, "join", key)
    context = {
        "study": study,
        "form": InvitationForm(study) if link else form,
        "link": link,
        "is_local": urlsplit(link).hostname in LOOPBACK,
        "invitations": people.open_invitations().filter(study=study),
        "members": study.memberships.filter(erased=False).select_related("user"),
        "roles": roles_in(study),
        "experiences": Experience.choices,
    }
    return render(request, "studies/people.html", context)


@require_POST
def change_member(request: HttpRequest, pk: int) -> HttpResponse:
    user = signed_in(request)
    member, form = get_object_or_404(access.managed_members(user), pk=pk), MemberForm(request.POST)
    if form.is_valid():
        with refusal_as_message(request):
            people.change_member(member, user, **form.cleaned_data)
            messages.success(request, f"{member.user} is saved.")
    return redirect("people", member.study_id)


@require_POST
def withdraw_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = get_object_or_404(access.managed_invitations(signed_in(request)), pk=pk)
    people.withdraw(invitation)
    return redirect("people", invitation.study_id)


urlpatterns = [
    path("studies/<int:pk>/people/", members, name="people"),
    path("members/<int:pk>/", change_member, name="change-member"),
    path("invitations/<int:pk>/withdraw/", withdraw_invitation, name="withdraw-invitation"),
]
