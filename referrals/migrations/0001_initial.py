import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models

import referrals.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content_hash", models.CharField(max_length=64, unique=True)),
                (
                    "picture_hash",
                    models.CharField(
                        db_index=True,
                        help_text="The same for a copy that came in an archive.",
                        max_length=64,
                    ),
                ),
                ("file", models.FileField(upload_to="images")),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("spacing_mm", models.FloatField(null=True)),
                ("tags", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="KeptReply",
            fields=[
                (
                    "digest",
                    models.CharField(
                        help_text="Of the user and key.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "sealed",
                    models.BinaryField(help_text="Encrypted under the key, which is not stored."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.PositiveIntegerField(
                        help_text="Its place in the reader's order, from 1."
                    ),
                ),
                (
                    "round",
                    models.PositiveSmallIntegerField(default=1, help_text="Its turn at this case."),
                ),
                (
                    "arm",
                    models.CharField(
                        choices=[("aided", "Aided"), ("unaided", "Unaided")],
                        default="aided",
                        max_length=8,
                    ),
                ),
                (
                    "by_expert",
                    models.BooleanField(
                        default=False, help_text="A model for a course's learners."
                    ),
                ),
                (
                    "imported",
                    models.BooleanField(
                        default=False, help_text="Made elsewhere, without referrals."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("open", "Open"),
                            ("submitted", "Submitted"),
                            ("finished", "Finished"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "draft",
                    models.JSONField(
                        default=dict, help_text="The report or amendment being written."
                    ),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("submitted_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "reading_ms",
                    models.FloatField(help_text="Active time up to the submission.", null=True),
                ),
                (
                    "decision_ms",
                    models.FloatField(help_text="Active time from there to the end.", null=True),
                ),
                (
                    "idle_ms",
                    models.FloatField(
                        help_text="The rest of the time from start to end.", null=True
                    ),
                ),
                (
                    "second_look",
                    models.JSONField(help_text="Where the error model prompted one.", null=True),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="ReferenceStandard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("provenance", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["version"],
            },
        ),
        migrations.CreateModel(
            name="HeldImage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name_key", models.CharField(blank=True, max_length=64)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="holds",
                        to="referrals.image",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Detection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("detector_version", models.TextField()),
                (
                    "scores",
                    models.JSONField(help_text="By finding: probability, threshold and region."),
                ),
                (
                    "evidence",
                    models.BinaryField(help_text="The evidence maps by finding, as an .npz file."),
                ),
                ("not_analysed", models.TextField(blank=True)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="detections",
                        to="referrals.image",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "practice",
                    models.BooleanField(
                        default=False, help_text="Read first by all, and not counted."
                    ),
                ),
                (
                    "slot",
                    models.PositiveIntegerField(
                        help_text="Its place in a shuffle made at launch: see services.setup.allocation."
                    ),
                ),
                (
                    "name_key",
                    models.CharField(
                        blank=True,
                        help_text="A hash of the file's name, to match table rows by.",
                        max_length=64,
                    ),
                ),
                (
                    "cleared",
                    models.BooleanField(
                        default=False, help_text="A manager checked its burned-in text."
                    ),
                ),
                (
                    "notes",
                    models.TextField(blank=True, max_length=20000, verbose_name="teaching notes"),
                ),
                ("added_at", models.DateTimeField(auto_now_add=True)),
                (
                    "detection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="referrals.detection",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="referrals.image",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "dry_run",
                    models.BooleanField(
                        default=False, help_text="Check everything, and store nothing."
                    ),
                ),
                (
                    "listed",
                    models.PositiveIntegerField(
                        default=0, help_text="Files sent, with those in zips."
                    ),
                ),
                (
                    "received",
                    models.PositiveIntegerField(
                        default=0, help_text="Those of them that are read."
                    ),
                ),
                ("manifest_digest", models.CharField(blank=True, max_length=64)),
                (
                    "summary",
                    models.JSONField(help_text="How it ended. Null until then.", null=True),
                ),
                ("touched_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ImportedImage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sending",
                    models.CharField(
                        db_index=True,
                        help_text="A keyed hash of its path and content.",
                        max_length=32,
                    ),
                ),
                (
                    "keys",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=32),
                        help_text="Keyed hashes of its path.",
                        size=None,
                    ),
                ),
                (
                    "digest",
                    models.CharField(db_index=True, help_text="Of a case's file.", max_length=64),
                ),
                ("fate", models.CharField(max_length=16)),
                ("detail", models.TextField(blank=True, help_text="Why it was refused.")),
                ("warnings", models.JSONField(default=list)),
                ("content_hash", models.CharField(blank=True, max_length=64)),
                ("width", models.PositiveIntegerField(default=0)),
                ("height", models.PositiveIntegerField(default=0)),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="referrals.import",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_images",
                        to="referrals.case",
                    ),
                ),
                (
                    "held",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_images",
                        to="referrals.heldimage",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lesson",
            fields=[
                (
                    "reading",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="referrals.reading",
                    ),
                ),
                (
                    "findings",
                    models.JSONField(help_text="Rows of finding, result, zone and kind of miss."),
                ),
                (
                    "coverage",
                    models.JSONField(help_text="The share of each lung zone that was looked at."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                (
                    "reading",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="referrals.reading",
                    ),
                ),
                (
                    "pairs",
                    models.BinaryField(
                        help_text="One record: see services.evaluation.outcomes.layout. Null until it is scored.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="reading",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="readings",
                to="referrals.case",
            ),
        ),
        migrations.AddField(
            model_name="reading",
            name="reader",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="readings",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.CreateModel(
            name="GazeRecording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(
                        help_text="Chosen by the sender, so that a repeat is stored once."
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("tracker", "tracker"),
                            ("spotlight", "spotlight"),
                            ("pointer", "pointer"),
                            ("simulated", "simulated"),
                        ],
                        max_length=16,
                    ),
                ),
                ("rows", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "file_format",
                    models.CharField(
                        blank=True,
                        help_text="Of the file or data set it is from. Blank if live.",
                        max_length=32,
                    ),
                ),
                (
                    "clock_offset_ms",
                    models.FloatField(
                        help_text="Added to the tracker's or the file's clock, it gave the reading's.",
                        null=True,
                    ),
                ),
                (
                    "setup",
                    models.JSONField(
                        default=dict,
                        help_text="A live tracker's validation, or how a file was laid on the image.",
                    ),
                ),
                (
                    "reading",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recordings",
                        to="referrals.reading",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Dictation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "key",
                    models.UUIDField(
                        help_text="Chosen by the sender, so that a repeat is stored once."
                    ),
                ),
                ("audio", models.FileField(upload_to="audio")),
                ("start_ms", models.FloatField()),
                (
                    "words",
                    models.JSONField(default=list, help_text="With times on the reading's clock."),
                ),
                ("speech_model", models.TextField(blank=True)),
                (
                    "reading",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dictations",
                        to="referrals.reading",
                    ),
                ),
            ],
            options={
                "ordering": ["start_ms"],
            },
        ),
        migrations.CreateModel(
            name="AnalysisRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "gaze_source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("tracker", "tracker"),
                            ("spotlight", "spotlight"),
                            ("pointer", "pointer"),
                            ("simulated", "simulated"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "not_analysed",
                    models.TextField(blank=True, help_text="Why the detector held the image back."),
                ),
                (
                    "unscored",
                    models.JSONField(
                        default=list, help_text="The study's findings that it left out."
                    ),
                ),
                (
                    "thresholds",
                    models.JSONField(default=dict, help_text="Those that applied, by finding."),
                ),
                ("corax_version", models.CharField(blank=True, max_length=32)),
                (
                    "detection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.detection",
                    ),
                ),
                (
                    "reading",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="run",
                        to="referrals.reading",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ManifestRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="As a spreadsheet counts rows.")),
                (
                    "image",
                    models.JSONField(
                        default=dict, help_text="Its content hash, size and name's key."
                    ),
                ),
                (
                    "labels",
                    models.JSONField(
                        help_text="Each is a finding, its presence and boxes.", null=True
                    ),
                ),
                (
                    "reader",
                    models.CharField(
                        blank=True, help_text="Blank without a reading.", max_length=100
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "layout",
                    models.JSONField(
                        default=dict, help_text="How to lay the gaze file on the image."
                    ),
                ),
                ("gaze", models.BinaryField(null=True)),
                ("gaze_description", models.JSONField(default=dict)),
                (
                    "files",
                    models.JSONField(
                        default=dict, help_text="By column: how its file's search stands."
                    ),
                ),
                ("problems", models.JSONField(default=list)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="referrals.import",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="manifest_rows",
                        to="referrals.case",
                    ),
                ),
                (
                    "held",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="manifest_rows",
                        to="referrals.heldimage",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ReferenceFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finding", models.CharField(max_length=64)),
                ("present", models.BooleanField()),
                (
                    "boxes",
                    models.JSONField(
                        default=list, help_text="Rows of x, y, width, height in image pixels."
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reference_findings",
                        to="referrals.case",
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="referrals.referencestandard",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Adjudication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finding", models.CharField(max_length=64)),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("referral", "Referred"),
                            ("disagreement", "Disagreement"),
                            ("agreement", "Agreement, drawn at random"),
                            ("indeterminate", "Indeterminate in the reference"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("present", "Present"),
                            ("absent", "Absent"),
                            ("cannot_tell", "Cannot tell"),
                        ],
                        help_text="Blank while the question is open.",
                        max_length=16,
                    ),
                ),
                (
                    "boxes",
                    models.JSONField(
                        default=list, help_text="Rows of x, y, width, height in image pixels."
                    ),
                ),
                (
                    "rule",
                    models.TextField(blank=True, help_text="The rule that settled it, in words."),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="adjudications",
                        to="referrals.case",
                    ),
                ),
                (
                    "published_in",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="adjudications",
                        to="referrals.referencestandard",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Referral",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finding", models.CharField(max_length=64)),
                ("probability", models.FloatField()),
                ("region", models.JSONField(null=True)),
                ("interval_ms", models.JSONField(null=True)),
                ("dwell_ms", models.FloatField(null=True)),
                (
                    "miss",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("search", "search"),
                            ("recognition", "recognition"),
                            ("decision", "decision"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "grounded_by",
                    models.CharField(
                        choices=[
                            ("words", "words"),
                            ("gaze", "gaze"),
                            ("image", "image"),
                            ("stare", "stare"),
                            ("nothing", "nothing"),
                        ],
                        max_length=16,
                    ),
                ),
                ("grounder_version", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="referrals",
                        to="referrals.analysisrun",
                    ),
                ),
            ],
            options={
                "ordering": ["-probability"],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("accepted", models.BooleanField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "referral",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="referrals.referral",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("initial", "Initial"), ("final", "Final")], max_length=8
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "words",
                    models.JSONField(help_text="When each dictated word of the text was spoken."),
                ),
                (
                    "mentions",
                    models.JSONField(help_text="The spans of the text that name a finding."),
                ),
                ("labelled", models.JSONField(help_text="The labels as the labeler gave them.")),
                (
                    "corrections",
                    models.JSONField(help_text="The labels that the reader set, or ticked."),
                ),
                (
                    "labels",
                    models.JSONField(help_text="Both together: what is referred on and scored."),
                ),
                (
                    "ratings",
                    models.JSONField(
                        default=dict, help_text="Confidence by finding, from 0 to 100."
                    ),
                ),
                (
                    "marks",
                    models.JSONField(
                        default=list, help_text="Each has a finding, x, y and a rating."
                    ),
                ),
                ("labeler_version", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "reading",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="referrals.reading",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="analysisrun",
            name="report",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="referrals.report"
            ),
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("instructions", models.TextField(blank=True, max_length=20000)),
                (
                    "consent",
                    models.TextField(
                        blank=True,
                        help_text="Readers agree to it before they start.",
                        max_length=20000,
                    ),
                ),
                (
                    "design",
                    models.CharField(
                        choices=[
                            ("sequential", "Second reader: report, then referrals"),
                            ("crossover", "Crossover: each case with and without, a washout apart"),
                            ("unaided", "Unaided only: no referrals"),
                        ],
                        default="sequential",
                        max_length=16,
                    ),
                ),
                (
                    "feedback",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("practice", "Practice: the answer after each case"),
                            ("exam", "Exam: no answers until it closes"),
                        ],
                        help_text="Feedback makes it a course.",
                        max_length=16,
                        verbose_name="mode",
                    ),
                ),
                (
                    "washout_days",
                    models.PositiveSmallIntegerField(
                        default=28,
                        help_text="For a crossover.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(730),
                        ],
                        verbose_name="washout in days",
                    ),
                ),
                (
                    "blocks",
                    models.PositiveSmallIntegerField(
                        default=1,
                        help_text="1 is fully crossed. More makes a split-plot: each reader reads one block.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "unaided_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="For a second-reader design. Readers learn which only after they submit.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="per cent of cases left unaided",
                    ),
                ),
                (
                    "managers_read",
                    models.BooleanField(
                        default=False,
                        help_text="They can see the reference and the results.",
                        verbose_name="managers read too",
                    ),
                ),
                (
                    "findings",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64),
                        default=referrals.models.studies.paper_findings,
                        size=None,
                    ),
                ),
                (
                    "report_style",
                    models.CharField(
                        choices=[
                            ("free_text", "Free text, typed or dictated"),
                            ("checklist", "A checklist of findings"),
                            ("marks", "Marks on the image, each with a rating"),
                        ],
                        default="free_text",
                        max_length=16,
                        verbose_name="reports",
                    ),
                ),
                (
                    "ratings",
                    models.BooleanField(
                        default=False,
                        help_text="From 0 to 100 for each finding, before and after referrals. ROC needs them.",
                        verbose_name="confidence ratings",
                    ),
                ),
                (
                    "gaze",
                    models.CharField(
                        choices=[
                            ("choice", "Pointer or spotlight, as each reader chooses"),
                            ("pointer", "Pointer"),
                            ("spotlight", "Spotlight"),
                            ("tracker", "Eye tracker"),
                        ],
                        default="choice",
                        max_length=16,
                        verbose_name="what is recorded",
                    ),
                ),
                (
                    "long_dwell_ms",
                    models.PositiveIntegerField(
                        default=1000,
                        help_text="A shorter look is a glance.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(60000),
                        ],
                        verbose_name="long dwell in ms",
                    ),
                ),
                (
                    "detector",
                    models.TextField(blank=True, default=referrals.models.studies.site_detector),
                ),
                (
                    "thresholds",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="By finding, in place of the detector's own.",
                    ),
                ),
                ("grounder", models.TextField(default="default")),
                (
                    "second_look",
                    models.BooleanField(
                        default=False,
                        help_text="Where the error model expects this reader to be wrong. It needs gaze.",
                        verbose_name="prompt a second look",
                    ),
                ),
                (
                    "votes",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(15),
                        ],
                        verbose_name="votes on each question",
                    ),
                ),
                (
                    "resolution",
                    models.CharField(
                        choices=[
                            ("majority", "The majority of the votes"),
                            ("unanimity", "Unanimity, or else indeterminate"),
                            ("tie_breaker", "Agreement, or else one more adjudicator decides"),
                        ],
                        default="majority",
                        max_length=16,
                        verbose_name="what settles a question",
                    ),
                ),
                (
                    "agreement_percent",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="Drawn at random, so that misses which everyone shares can be found.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="per cent of agreements checked",
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=referrals.models.studies.new_seed,
                        help_text="Fixes every random choice.",
                    ),
                ),
                (
                    "highest_erased_case",
                    models.PositiveIntegerField(
                        default=0, help_text="So that an erased case's number is never given again."
                    ),
                ),
                (
                    "starter",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("first_case", "First Case"),
                            ("samples", "Samples"),
                            ("course", "Course"),
                        ],
                        help_text="Set on the studies that CoRaX makes.",
                        max_length=16,
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(
                        default=False,
                        help_text="Its readers, or their gaze or decisions, are simulated.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("launched_at", models.DateTimeField(blank=True, null=True)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("starter", ""), _negated=True),
                        fields=("starter",),
                        name="one_of_each_starter",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Simulation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "source",
                    models.ForeignKey(
                        help_text="Where the cases are from.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="referrals.study",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="simulations",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Scoring",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scorings",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SampleImport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sample_imports",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="referencestandard",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="references",
                to="referrals.study",
            ),
        ),
        migrations.AddField(
            model_name="reading",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="readings",
                to="referrals.study",
            ),
        ),
        migrations.CreateModel(
            name="PerceptionRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "plan",
                    models.JSONField(
                        default=dict, help_text="The readings and the reference that it uses."
                    ),
                ),
                ("measured", models.PositiveIntegerField(default=0, help_text="Readings so far.")),
                ("fitted", models.PositiveIntegerField(default=0, help_text="Folds so far.")),
                ("folds", models.PositiveIntegerField(default=0)),
                ("result", models.JSONField(null=True)),
                (
                    "predictors",
                    models.JSONField(
                        default=dict,
                        help_text="A run's error models by gaze, reader and case; a step's folds.",
                    ),
                ),
                (
                    "places",
                    models.BinaryField(
                        help_text="What a step measured on its case, as an .npz file."
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="referrals.case",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        help_text="Set on a step.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="referrals.perceptionrun",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="perception_runs",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("reader", "Reader"),
                            ("adjudicator", "Adjudicator"),
                            ("manager", "Manager"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "experience",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("student", "Student"),
                            ("resident", "Resident"),
                            ("fellow", "Fellow"),
                            ("radiologist", "Radiologist, under 10 years"),
                            ("senior", "Radiologist, 10 years or more"),
                            ("other", "Other clinician"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "active",
                    models.BooleanField(
                        default=True, help_text="Someone who is removed keeps their work."
                    ),
                ),
                (
                    "erased",
                    models.BooleanField(
                        default=False,
                        help_text="Only their number and slot are left, so that nobody gets those.",
                    ),
                ),
                ("consented_at", models.DateTimeField(null=True)),
                (
                    "slot",
                    models.PositiveIntegerField(
                        help_text="Their turn among those who began reading: see services.setup.allocation.",
                        null=True,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "note",
                    models.CharField(blank=True, max_length=100, verbose_name="who it is for"),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("reader", "Reader"),
                            ("adjudicator", "Adjudicator"),
                            ("manager", "Manager"),
                        ],
                        default="reader",
                        max_length=16,
                    ),
                ),
                (
                    "experience",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("student", "Student"),
                            ("resident", "Resident"),
                            ("fellow", "Fellow"),
                            ("radiologist", "Radiologist, under 10 years"),
                            ("senior", "Radiologist, 10 years or more"),
                            ("other", "Other clinician"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "places",
                    models.PositiveSmallIntegerField(
                        default=1, verbose_name="people who may use it"
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ImportStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("referrals", "referrals"),
                            ("speech", "speech"),
                            ("bulk", "bulk"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an unfinished job counts as stranded.",
                        null=True,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="import_steps",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="import",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="imports",
                to="referrals.study",
            ),
        ),
        migrations.AddField(
            model_name="heldimage",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="held_images",
                to="referrals.study",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cases",
                to="referrals.study",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("sign-in", "Signed in"),
                            ("view", "Viewed"),
                            ("submit", "Submitted a report"),
                            ("decision", "Decided on a referral"),
                            ("adjudication", "Adjudicated"),
                            ("reference", "Published a reference"),
                            ("export", "Exported"),
                            ("role-change", "Changed a role"),
                            ("invitation", "Made an invitation"),
                            ("account", "Changed an account"),
                            ("image-check", "Checked an image for burned-in text"),
                            ("erasure", "Erased"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "details",
                    models.JSONField(
                        help_text="Ids and fixed words only, since a row cannot be erased."
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audit_entries",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("changes", models.JSONField(help_text="By field: the old value and the new.")),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="amendments",
                        to="referrals.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        choices=[
                            ("present", "Present"),
                            ("absent", "Absent"),
                            ("cannot_tell", "Cannot tell"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "boxes",
                    models.JSONField(
                        default=list, help_text="Rows of x, y, width, height in image pixels."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "adjudication",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="referrals.adjudication",
                    ),
                ),
                (
                    "adjudicator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="WantedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("column", models.CharField(max_length=16)),
                ("key", models.CharField(db_index=True, max_length=32)),
                ("rank", models.PositiveSmallIntegerField()),
                (
                    "row",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="wanted",
                        to="referrals.manifestrow",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="detection",
            constraint=models.UniqueConstraint(
                fields=("image", "detector_version"), name="one_detection"
            ),
        ),
        migrations.AddIndex(
            model_name="importedimage",
            index=models.Index(fields=["content_hash", "fate"], name="imported_copies"),
        ),
        migrations.AddField(
            model_name="lesson",
            name="reference",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="referrals.referencestandard",
            ),
        ),
        migrations.AddField(
            model_name="outcome",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="outcomes",
                to="referrals.study",
            ),
        ),
        migrations.AddConstraint(
            model_name="gazerecording",
            constraint=models.UniqueConstraint(fields=("reading", "key"), name="one_recording"),
        ),
        migrations.AddConstraint(
            model_name="dictation",
            constraint=models.UniqueConstraint(fields=("reading", "key"), name="one_dictation"),
        ),
        migrations.AddConstraint(
            model_name="referencefinding",
            constraint=models.UniqueConstraint(
                fields=("reference", "case", "finding"), name="one_truth"
            ),
        ),
        migrations.AddConstraint(
            model_name="adjudication",
            constraint=models.UniqueConstraint(fields=("case", "finding"), name="one_question"),
        ),
        migrations.AddConstraint(
            model_name="referral",
            constraint=models.UniqueConstraint(fields=("run", "finding"), name="one_referral"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(fields=("reading", "kind"), name="one_report"),
        ),
        migrations.AddConstraint(
            model_name="referencestandard",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="one_version"),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                condition=models.Q(("state", "finished"), _negated=True),
                fields=["study", "reader", "position"],
                name="left_to_read",
            ),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(
                fields=("case", "reader", "round"), name="one_reading"
            ),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(
                fields=("study", "reader", "position"), name="one_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_role_a_study"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                fields=("study", "number"), name="one_member_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="heldimage",
            constraint=models.UniqueConstraint(fields=("study", "image"), name="one_hold"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("detection", None)), fields=["study"], name="unscored"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["study", "slot"], name="last_slot"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("study", "image"), name="one_case_an_image"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                fields=("study", "number"), name="one_case_a_number"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["study", "id"], name="trail_of_a_study"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("action", "erasure")), fields=["id"], name="erasures"
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                fields=("adjudication", "adjudicator"), name="one_vote"
            ),
        ),
        migrations.AddIndex(
            model_name="outcome",
            index=models.Index(condition=models.Q(("pairs", None)), fields=["study"], name="stale"),
        ),
    ]
