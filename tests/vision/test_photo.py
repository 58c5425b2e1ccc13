import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from palmgate.vision.photo import PhotoError, decode_photo, read_photo
from support import ALICE, frame


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tiff"])
@pytest.mark.parametrize("kind", ["plain", "alpha", "16-bit"])
def test_lossless_formats_give_the_same_pixels(tmp_path, suffix, kind):
    image = original = frame(ALICE)
    if kind == "alpha":
        image = cv2.cvtColor(original, cv2.COLOR_BGR2BGRA)
    elif kind == "16-bit" and suffix != ".bmp":
        image = original.astype(np.uint16) * 257
    file = tmp_path / f"Zoë's händ 1{suffix}"
    file.write_bytes(cv2.imencode(suffix, image)[1])
    assert np.array_equal(read_photo(file), original)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_16_bit_grey_is_scaled_and_not_clipped(suffix):
    grey = frame(ALICE)[..., 1]
    data = cv2.imencode(suffix, grey.astype(np.uint16) * 257)[1].tobytes()
    assert np.array_equal(decode_photo(data, "grey")[..., 0], grey)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, Image.FLIP_LEFT_RIGHT),
        (3, Image.ROTATE_180),
        (6, Image.ROTATE_90),
        (8, Image.ROTATE_270),
    ],
)
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = tmp_path / f"turned{suffix}"
    Image.fromarray(frame(ALICE)[..., ::-1]).transpose(stored).save(file, exif=exif)
    assert cv2.absdiff(read_photo(file), frame(ALICE)).mean() < 2


def test_heic_is_read_upright_and_refused_when_cut_short():
    # 96x64 and black with a red upper left quarter, to be turned clockwise for display.
    data = Path(__file__).with_name("turned.heic").read_bytes()
    image = decode_photo(data, "phone.heic")
    assert image.shape == (96, 64, 3)
    assert image[20, 50].tolist() == pytest.approx([40, 40, 220], abs=4)
    assert image[20, 10].max() < 4
    with pytest.raises(PhotoError, match=r"^cut: .*cut short[^\n]*$"):
        decode_photo(data[:-40], "cut")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tiff", ".webp"])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.95])
def test_a_file_cut_short_is_refused_quietly(suffix, share, capfd):
    data = cv2.imencode(suffix, frame(ALICE))[1].tobytes()
    with pytest.raises(PhotoError, match=r"^cut: .*cut short"):
        decode_photo(data[: int(share * len(data))], "cut")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"id,name\n", "not an image")])
def test_what_is_no_photo_is_named(data, cause):
    with pytest.raises(PhotoError, match=f"^odd.jpg: .*{cause}"):
        decode_photo(data, "odd.jpg")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(PhotoError, match=r"gone\.jpg: no such file"):
        read_photo(tmp_path / "gone.jpg")
    with pytest.raises(PhotoError, match="is a directory"):
        read_photo(tmp_path)


@pytest.mark.parametrize("side", [8001, 12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header_alone(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    with pytest.raises(PhotoError, match="64 megapixels"):
        decode_photo(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"), "huge.png")
