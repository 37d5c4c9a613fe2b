from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from corax.errors import InputError
from corax.findings import Finding
from referrals import access
from referrals.access import signed_in
from referrals.models import Study
from referrals.services.setup import protocol
from referrals.views.base import managed_study

CHOOSABLE = [finding for finding in Finding if finding is not Finding.NO_FINDING]
SECTIONS = {
    "For the readers": ["name", "instructions", "consent"],
    "Design": ["design", "washout_days", "blocks", "unaided_percent", "managers_read"],
    "Reading": ["report_style", "ratings", "gaze", "long_dwell_ms"],
    "Adjudication": ["votes", "resolution", "agreement_percent"],
    "Referrals": ["detector", "grounder", "second_look"],
}

COURSE_SECTIONS = {
    "For the learners": ["name", "instructions", "consent"],
    "Teaching": ["feedback", "report_style", "gaze", "long_dwell_ms"],
}


class NewStudyForm(forms.ModelForm[Study]):
    class Meta:
        model = Study
        fields = ["name"]
        widgets = {"name": forms.TextInput({"autofocus": True})}


class ProtocolForm(forms.ModelForm[Study]):
    findings = forms.MultipleChoiceField(
        choices=[(finding.value, finding.value) for finding in CHOOSABLE],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    own_findings = forms.CharField(
        label="Findings of your own",
        required=False,
        max_length=500,
        help_text="Such as “mass”, with commas between. Readers mark them; no detector knows them.",
    )
    reason = forms.CharField(label="Reason for the amendment", required=False, max_length=2000)

    class Meta:
        model = Study
        fields = ["feedback", *(name for names in SECTIONS.values() for name in names)]
        widgets = dict.fromkeys(["instructions", "consent"], forms.Textarea({"rows": 4}))

    def __init__(self, study: Study, data: Any) -> None:
        own = [name for name in study.findings if name not in study.referable]
        initial = {"findings": study.referable, "own_findings": ", ".join(own)}
        super().__init__(data, instance=study, initial=initial)
        detectors = [*as_choices(study.detector, settings.CORAX_DETECTORS), ("", "None")]
        self.fields["detector"] = forms.ChoiceField(choices=detectors, required=False)
        self.fields["grounder"] = forms.ChoiceField(
            choices=as_choices(study.grounder, settings.CORAX_GROUNDERS),
            help_text="The method that finds when the reader looked at a referred finding.",
        )
        for finding in CHOOSABLE:
            self.fields[finding.name] = forms.FloatField(
                min_value=0, max_value=1, required=False, initial=study.thresholds.get(finding)
            )
            self.fields[finding.name].widget.attrs["aria-label"] = f"Threshold for {finding}"
        self.layout = COURSE_SECTIONS if study.feedback else SECTIONS
        shown = {name for names in self.layout.values() for name in names}
        for name in set(self.Meta.fields) - shown:
            self.fields[name].disabled = True
        for name in (*protocol.FROZEN, "own_findings"):
            self.fields[name].disabled |= bool(study.launched_at)
        if study.feedback:
            self.fields["feedback"] = forms.ChoiceField(
                label="Mode", choices=Study.Feedback.choices, disabled=bool(study.launched_at)
            )

    def clean_consent(self) -> str:
        # Browsers send CRLF, which must not count as a change that asks everyone again.
        return str(self.cleaned_data["consent"]).replace("\r\n", "\n")

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self.layout.items()}

    def finding_rows(self) -> list[tuple[Any, forms.BoundField]]:
        thresholds = [self[finding.name] for finding in CHOOSABLE]
        return list(zip(self["findings"], thresholds, strict=True))

    def values(self) -> dict[str, Any]:
        """The fields that were changed."""
        data = self.cleaned_data
        values = {name: data[name] for name in self.Meta.fields if name in self.changed_data}
        if {"findings", "own_findings"} & set(self.changed_data):
            own = [name.strip()[:64] for name in data["own_findings"].split(",") if name.strip()]
            values["findings"] = [*data["findings"], *own]
        chosen = {name: data[Finding(name).name] for name in data["findings"]}
        values["thresholds"] = {name: value for name, value in chosen.items() if value is not None}
        return values


def as_choices(current: str, offered: list[str]) -> list[tuple[str, str]]:
    return [(spec, spec) for spec in dict.fromkeys([*offered, current]) if spec]


@require_http_methods(["GET", "POST"])
def new_study(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    access.require_study_creator(user)
    form = NewStudyForm(request.POST or None)
    if form.is_valid():
        return redirect(protocol.create_study(user, **form.cleaned_data))
    return render(request, "studies/new.html", {"form": form})


@require_http_methods(["GET", "POST"])
def edit_protocol(request: HttpRequest, pk: int) -> HttpResponse:
    study = managed_study(request, pk)
    # A form writes on its instance, so it gets a copy.
    form = ProtocolForm(Study.objects.get(pk=pk), request.POST or None)
    if form.is_valid():
        try:
            protocol.change(study, signed_in(request), form.values(), form.cleaned_data["reason"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The protocol is saved.")
            return redirect(study)
    context = {
        "study": study,
        "form": form,
        "amendments": study.amendments.select_related("author"),
    }
    return render(request, "studies/protocol.html", context)


urlpatterns = [
    path("studies/new/", new_study, name="new-study"),
    path("studies/<int:pk>/protocol/", edit_protocol, name="protocol"),
]
