"""The pages of a course: a lesson, a learner's record, the class, and a case's notes."""

from typing import cast

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from referrals import access
from referrals.access import signed_in
from referrals.models import Case, Study
from referrals.services.records import audit
from referrals.services.teaching import courses, grades, lessons, new_courses
from referrals.views.base import refusal_as_message


class NewCourseForm(forms.Form):
    name = forms.CharField(max_length=200)
    feedback = forms.ChoiceField(label="Mode", choices=Study.Feedback.choices)
    source = forms.ModelChoiceField(
        Study.objects.none(),
        required=False,
        label="Copy the cases of",
        empty_label="None: I will add my own",
        help_text="Their answers and teaching notes come with them.",
    )

    def offer(self, studies: QuerySet[Study]) -> None:
        field = cast("forms.ModelChoiceField[Study]", self.fields["source"])
        field.queryset = studies.filter(Exists(Case.objects.filter(study=OuterRef("pk"))))


class NotesForm(forms.ModelForm[Case]):
    class Meta:
        model = Case
        fields = ["notes"]


@require_http_methods(["GET", "POST"])
def new_course(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    access.require_study_creator(user)
    form = NewCourseForm(request.POST or None)
    form.offer(access.managed_studies(user).filter(simulated=False))
    if form.is_valid():
        with refusal_as_message(request):
            return redirect(new_courses.create(user, **form.cleaned_data))
    return render(request, "teaching/new.html", {"form": form})


@require_safe
def lesson(request: HttpRequest, pk: int) -> HttpResponse:
    user = signed_in(request)
    reading = get_object_or_404(access.lessons(user), pk=pk)
    study = reading.study
    context = {
        "reading": reading,
        "study": study,
        "member": study.memberships.get(user=reading.reader_id),
        "goes_on": reading.reader_id == user.pk and not study.closed_at and not reading.by_expert,
    }
    return render(request, "teaching/lesson.html", context)


@require_safe
def learning(request: HttpRequest, pk: int) -> HttpResponse:
    user = signed_in(request)
    member = get_object_or_404(access.learners(user), pk=pk)
    audit.viewed_record(user.pk, member)
    record = grades.of_learner(member, access.lessons(user))
    context = {"member": member, "study": member.study, "learning": record}
    return render(request, "teaching/learning.html", context)


@require_safe
def whole_class(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(access.taught_courses(signed_in(request)), pk=pk)
    return render(request, "teaching/class.html", {"study": study, "class": grades.of_class(study)})


@require_http_methods(["GET", "POST"])
def case_notes(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(access.managed_cases(signed_in(request)), pk=pk)
    form = NotesForm(request.POST or None, initial={"notes": case.notes})
    if form.is_valid():
        courses.set_notes(case, **form.cleaned_data)
        messages.success(request, f"The notes on {case} are saved.")
        return redirect("cases", case.study_id)
    expert = lessons.expert_reading(case)
    context = {"study": case.study, "case": case, "form": form, "expert": expert}
    return render(request, "teaching/case.html", context | {"tab": "cases"})


@require_POST
def record_expert(request: HttpRequest, pk: int) -> HttpResponse:
    user = signed_in(request)
    case = get_object_or_404(access.managed_cases(user), pk=pk)
    with refusal_as_message(request):
        courses.begin_expert_reading(case, user)
        return redirect(reverse("read", args=[case.study_id], query={"spotlight": ""}))
    return redirect("case-notes", pk)


urlpatterns = [
    path("courses/new/", new_course, name="new-course"),
    path("readings/<int:pk>/lesson/", lesson, name="lesson"),
    path("members/<int:pk>/learning/", learning, name="learning"),
    path("studies/<int:pk>/class/", whole_class, name="class"),
    path("cases/<int:pk>/notes/", case_notes, name="case-notes"),
    path("cases/<int:pk>/expert/", record_expert, name="record-expert"),
]
