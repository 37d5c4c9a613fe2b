import re
from pathlib import Path

from tests.server import CHEST

DOCS = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_documented_script_prints_a_referral_with_its_kind_of_miss(site, capsys, tmp_path):
    (script,) = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    assert len(script.splitlines()) <= 20
    gaze = tmp_path / "gaze.csv"
    gaze.write_text("start_ms,end_ms,x_px,y_px\n0,400,20,20\n")
    names = {"SITE": site.url, "TOKEN": site.api.token, "REPORT": "No pneumothorax."}
    exec(script, names | {"IMAGE": CHEST, "GAZE": gaze})
    assert re.search(r"Lung Lesion 0\.\d+ search {.*'peak'", capsys.readouterr().out)
