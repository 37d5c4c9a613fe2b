from tests.referrals.routes import EVERYONE
from tests.referrals.routes.accounts import ADMINISTRATOR

ROUTES = {
    "site-healthz": (EVERYONE,),
    "health": (ADMINISTRATOR,),
    "retry-job": (ADMINISTRATOR, "job kind", "job"),
    "api:health-queues": (ADMINISTRATOR,),
    "api:health-retry": (ADMINISTRATOR, "job kind", "job"),
}


def objects(study, reading):
    return {"job kind": "analysisrun", "job": reading.run.pk}
