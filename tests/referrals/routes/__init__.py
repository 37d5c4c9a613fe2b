"""Who may use each route. Every module here has the `ROUTES` of one area.

A route maps to who may use it (by method, where that differs) and then the objects that its address
names. A module's `objects(study, reading)`, if it has one, makes more of those.
"""

OWNER = {"reader"}
MANAGER = {"manager"}
ADJUDICATOR = {"adjudicator"}
READERS = {"reader", "other reader", "manager"}
MEMBERS = READERS | ADJUDICATOR
STAFF = {"manager", "other study"}
ADMINISTRATOR = {"administrator"}
SIGNED_IN = MEMBERS | ADMINISTRATOR | {"other study", "removed"}
EVERYONE = SIGNED_IN | {"anonymous", "disabled"}
