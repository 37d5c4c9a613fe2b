"""Seconds per image for the shipped detector and its peers: `python -m benchmarks.detector`.

CoRaX is timed whole, from pixels to calibrated regions. The peers are timed on their networks
alone, with random weights, since the cost depends only on the architecture.
"""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from benchmarks.chests import radiograph
from benchmarks.figures import best_seconds
from corax.detectors.batches import BATCH_SIZE
from corax.networks.chexformer import ChexFormer
from corax.networks.detectors import load_detector
from corax.networks.devices import best_device, ready
from corax.training.recipes import PRESETS

REPEATS = 4
Job = tuple[str, int, Callable[[], object]]


def corax_jobs() -> Iterator[Job]:
    detector = load_detector()
    for side in (512, 1024, 3000):
        batch = [radiograph(side)] * BATCH_SIZE
        yield f"CoRaX compact, {side} px", BATCH_SIZE, partial(detector.detect, batch)
    yield "CoRaX compact, one 1024 px image", 1, partial(detector.detect, [radiograph(1024)])


def peer_jobs() -> Iterator[Job]:
    from torchvision.models import resnet50
    from torchxrayvision.models import DenseNet

    device = best_device()
    peers = {
        "TorchXRayVision DenseNet-121, 224 px": (DenseNet(), (BATCH_SIZE, 1, 224, 224)),
        "TorchXRayVision ResNet-50, 512 px": (resnet50(), (BATCH_SIZE, 3, 512, 512)),
        "The paper's ChexFormer, 576 px": (
            ChexFormer(PRESETS["paper"].architecture, 14),
            (2, 1, 576, 576),
        ),
    }
    for name, (network, shape) in peers.items():
        ready(network, device)
        yield name, shape[0], partial(network, torch.rand(shape, device=device))


@torch.inference_mode()
def run_to_the_end(job: Callable[[], object]) -> None:
    job()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()


def main() -> None:
    print(f"{best_device()}, {torch.get_num_threads()} threads; best of {REPEATS}")
    for jobs in (corax_jobs(), peer_jobs()):
        for name, images, job in jobs:
            best = best_seconds(partial(run_to_the_end, job), REPEATS)
            print(f"{name:40} {best / images:.3f} s per image")


if __name__ == "__main__":
    main()
