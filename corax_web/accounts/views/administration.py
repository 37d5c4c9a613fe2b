"""The administrator's page of accounts."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from corax_web.accounts import changes, resets
from corax_web.accounts.forms import RightsForm, SearchForm
from referrals import access
from referrals.links import public_url
from referrals.views.base import refusal_as_message

ACCOUNTS_A_PAGE = 50


@require_safe
def accounts(request: HttpRequest) -> HttpResponse:
    listed, search = (
        access.administered_accounts(access.signed_in(request)),
        SearchForm(request.GET),
    )
    if search.is_valid():
        listed = listed.filter(username__icontains=search.cleaned_data["name"])
    page = Paginator(listed, ACCOUNTS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "accounts/accounts.html", {"page": page, "search": search})


@require_POST
def change_account(request: HttpRequest, pk: int) -> HttpResponse:
    user, form = access.signed_in(request), RightsForm(request.POST)
    account = get_object_or_404(access.administered_accounts(user), pk=pk)
    if form.is_valid():
        with refusal_as_message(request):
            changes.set_rights(account, user, **form.cleaned_data)
            messages.success(request, f"{account} is saved.")
    return redirect(reverse("accounts", query=request.GET))


@never_cache
@require_POST
def reset_link(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    account = get_object_or_404(access.administered_accounts(user), pk=pk)
    with refusal_as_message(request):
        link = public_url(request, "reset-password", *resets.link_arguments(account, user))
        return render(request, "accounts/reset_link.html", {"account": account, "link": link})
    return redirect("accounts")
