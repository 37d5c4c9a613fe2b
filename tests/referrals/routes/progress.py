from tests.referrals.routes import MANAGER, MEMBERS, SIGNED_IN

ROUTES = {
    "api:study-standing": (MEMBERS, "study"),
    "api:study-readers": (MANAGER, "study"),
    "api:study-every-reading": (MANAGER, "study"),
    "api:study-retry-analysis": (MANAGER, "study", "reading"),
    "api:study-replays": (MEMBERS, "study"),
    "api:study-coverage": (MANAGER, "study"),
    "api:invitation-list": (SIGNED_IN,),
    "api:invitation-detail": (MANAGER, "invitation"),
}
