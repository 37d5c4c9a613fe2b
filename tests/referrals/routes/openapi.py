from tests.referrals.routes import SIGNED_IN

ROUTES = {
    "schema": (SIGNED_IN,),
    "api-docs": (SIGNED_IN,),
    "api-unknown": (set(), "unknown"),
}


def objects(study, reading):
    return {"unknown": "no/such"}
