from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from referrals.services.research import perception
from referrals.views.base import managed_study, refusal_as_message


@require_http_methods(["GET", "HEAD", "POST"])
def study_perception(request: HttpRequest, pk: int) -> HttpResponse:
    study = managed_study(request, pk)
    if request.method == "POST":
        with refusal_as_message(request):
            perception.start(study)
        return redirect("perception", pk)
    standing = perception.standing(study)
    result = standing.finished.result if standing.finished else None
    sources = sorted(result["sources"] if result else [], key=lambda each: -each["readings"])
    asked = [each for each in sources if each["source"] == request.GET.get("gaze")]
    context = {
        "study": study,
        "standing": standing,
        "obstacle": perception.obstacle(study),
        "is_outdated": not standing.busy and perception.is_outdated(standing.finished),
        "result": result,
        "sources": sources,
        "shown": next(iter(asked or sources), None),
    }
    return render(request, "perception/perception.html", context)


urlpatterns = [path("studies/<int:pk>/perception/", study_perception, name="perception")]
