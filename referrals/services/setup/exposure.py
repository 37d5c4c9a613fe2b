"""Keeping teaching and studies apart: nobody meets one image in both."""

from django.db.models import Q, QuerySet

from referrals.models import Case, Membership, Role, Study


def readable_cases(member: Membership) -> QuerySet[Case]:
    """The study's or course's cases, less those that are withheld from this person."""
    allowed = ~Q(image__picture_hash__in=barred(member)) | Q(image__picture_hash__in=samples())
    return member.study.cases.filter(allowed)


def is_withheld(case: Case, member: Membership) -> bool:
    """The same rule for one case, which seldom needs its second query."""
    image = Q(image__picture_hash=case.image.picture_hash)
    return barred(member).filter(image).exists() and not samples().filter(image).exists()


def barred(member: Membership) -> QuerySet[Case, str]:
    study, user = member.study, member.user_id
    cases = under_test(user, study) if study.feedback else taught(user)
    return cases.values_list("image__picture_hash", flat=True)


def samples() -> QuerySet[Case, str]:
    cases = Case.objects.filter(study__starter=Study.Starter.SAMPLES)
    return cases.values_list("image__picture_hash", flat=True)


def taught(user: int) -> QuerySet[Case]:
    """The cases that someone has opened in a course, whose answer they have or will get."""
    return Case.objects.filter(
        study__feedback__gt="", readings__reader=user, readings__started_at__isnull=False
    )


def under_test(user: int, course: Study) -> QuerySet[Case]:
    """The cases of someone's open studies, met or not, and for practice also of their exams."""
    kinds = ["", Study.Feedback.EXAM] if course.feedback == Study.Feedback.PRACTICE else [""]
    reads = Q(role=Role.READER) | Q(role=Role.MANAGER, study__managers_read=True)
    roles = Membership.objects.filter(reads, user=user, active=True)
    still_open = roles.filter(study__feedback__in=kinds, study__starter="", study__closed_at=None)
    return Case.objects.filter(study__in=still_open.values("study"))
