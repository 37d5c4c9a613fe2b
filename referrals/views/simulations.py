from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from referrals import access
from referrals.services.research import simulations


@require_POST
def simulate(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    access.require_study_creator(user)
    return redirect("simulation", simulations.request(user).pk)


@require_safe
def simulation(request: HttpRequest, pk: int) -> HttpResponse:
    filled = access.managed_studies(access.signed_in(request)).exclude(simulations=None)
    return render(request, "simulations/progress.html", {"study": get_object_or_404(filled, pk=pk)})


urlpatterns = [
    path("studies/simulate/", simulate, name="simulate"),
    path("studies/<int:pk>/simulation/", simulation, name="simulation"),
]
