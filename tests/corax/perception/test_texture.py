import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops
from skimage.filters import gabor
from skimage.measure import shannon_entropy

from benchmarks.planted_readers import planted_case
from corax.perception.features import TEXTURE
from corax.perception.texture import region_at, texture, wavelets


def named(region):
    return dict(zip(TEXTURE, texture(region), strict=True))


def test_the_statistics_equal_those_of_scikit_image():
    region = planted_case(1).picture
    pairs = graycomatrix(region // 32, [1], np.radians([0, 45, 90, 135]), 8, normed=True)
    expected = [shannon_entropy(region), region.std(ddof=1)]
    expected += [graycoprops(pairs, name).mean() for name in ("contrast", "correlation", "ASM")]
    assert texture(region)[:5] == pytest.approx(expected)


def test_homogeneity_is_matlabs():
    stripes = np.tile(np.array([0, 96], np.uint8), (32, 16))
    assert named(stripes)["homogeneity"] == pytest.approx((1 + 3 / (1 + 3)) / 4)


@pytest.mark.parametrize("index", [0, 2, 3, 7, 11, 12, 16, 21])
def test_the_gabor_features_equal_those_of_scikit_image(index):
    region = np.random.default_rng(0).integers(0, 256, (48, 48), np.uint8)
    wavelet = wavelets()[index]
    parts = gabor(region - region.mean(), **wavelet._asdict(), n_stds=5, mode="wrap")
    magnitude = np.hypot(*parts) * 0.4 / wavelet.frequency
    ours = texture(region)[6 + 2 * index :][:2]
    assert ours == pytest.approx([magnitude.mean(), magnitude.std()], rel=1e-4)


def test_a_grating_excites_its_own_scale_and_orientation():
    rows = 128 + 100 * np.sin(2 * np.pi * 0.1 * np.arange(200))
    features = named(np.tile(rows.round().astype(np.uint8), (200, 1)).T)
    assert max((name for name in TEXTURE if "mean" in name), key=features.get) == "gabor_mean_34"
    assert len(features) == 54


def test_a_flat_region_has_finite_features():
    assert np.isfinite(texture(np.zeros((64, 64), np.uint8))).all()


def test_a_region_stays_centred_at_the_edge():
    picture = np.arange(12, dtype=np.uint8).reshape(3, 4)
    assert region_at(picture, 0, 1, 4).tolist() == [
        [1, 0, 0, 1],
        [1, 0, 0, 1],
        [5, 4, 4, 5],
        [9, 8, 8, 9],
    ]
    assert region_at(picture, 3, 2, 64).shape == (64, 64)
