"""Seconds to download each export over HTTP, and to import the study's archive.

python -m benchmarks.exports [READERS CASES] [--json]
"""

from benchmarks.large_study import served_study

FILES = [
    *(f"{name}.csv" for name in ("readings", "referrals", "ratings", "reference", "score")),
    *("readings.xlsx", "ratings.xlsx", "study.xlsx", "mrmc.imrmc", "curves.svg"),
]

if __name__ == "__main__":
    with served_study(readers=10, cases=1000, with_pixels=True) as (manager, _):
        manager.time_pages({name: f"/api/{{study}}/exports/{name}/" for name in FILES})
        manager.time("dicom.zip", "GET", "/api/{study}/exports/dicom.zip/")
        archive = manager.time("archive.zip", "GET", "/api/{study}/archive/")
        manager.time_upload("import_archive", "/api/archives/", archive)
