"""`corax render`"""

from pathlib import Path

import click

from corax.imaging.files import read_radiograph
from corax_web.commands.output import FILE, json_option, print_json, print_table
from corax_web.commands.pictures import png_to_write, save_png


@click.command("render")
@click.argument("image", type=FILE)
@click.argument("out", metavar="OUT.png", callback=png_to_write)
@json_option
def command(image: Path, out: Path, as_json: bool) -> None:
    """Save the 8-bit picture that a reader first sees of a DICOM, PNG or JPEG, at full size."""
    radiograph = read_radiograph(image)
    save_png(out, radiograph.display(), [image])
    for warning in radiograph.warnings:
        click.echo(f"Warning: {image}: {warning}. {warning.explanation}", err=True)
    if as_json:
        print_json(
            {
                "width": radiograph.width,
                "height": radiograph.height,
                "spacing_mm": radiograph.spacing_mm,
                "tags": radiograph.tags,
                "warnings": radiograph.warnings,
            }
        )
    else:
        print_table(["Saved", "Width", "Height"], [[out, radiograph.width, radiograph.height]])
