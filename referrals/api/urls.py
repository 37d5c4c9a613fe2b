from rest_framework.routers import SimpleRouter

from referrals.api import (
    adjudication,
    audit,
    cases,
    dictations,
    exports,
    gaze,
    health,
    intake,
    invitations,
    labels,
    people,
    perception,
    progress,
    readings,
    referrals,
    results,
    simulations,
    studies,
    teaching,
)

router = SimpleRouter()
router.register("studies", studies.StudyViewSet, basename="study")
router.register("cases", cases.CaseViewSet, basename="case")
router.register("members", people.MemberViewSet, basename="member")
router.register("readings", readings.ReadingViewSet, basename="reading")
router.register("referrals", referrals.ReferralViewSet, basename="referral")
router.register("dictations", dictations.DictationViewSet, basename="dictation")
router.register("labels", labels.LabelViewSet, basename="label")

app_name = "api"
urlpatterns = [
    *router.urls,
    *adjudication.router.urls,
    *audit.router.urls,
    *exports.router.urls,
    *gaze.router.urls,
    *health.router.urls,
    *intake.router.urls,
    *invitations.router.urls,
    *perception.router.urls,
    *progress.router.urls,
    *results.router.urls,
    *simulations.router.urls,
    *teaching.router.urls,
]
