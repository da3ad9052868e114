"""Compressed inputs, as the common tools write them."""

import gzip
import lzma
import struct
import zlib

import pytest

FIRST, SECOND = b"main;parse 3\nmain;", b"emit 4\n"
EXPECTED = {"main": (0, 7), "parse": (3, 3), "emit": (4, 4)}


def zstd_frame(data, window_log=20):
    """One stored block, in a frame that does not say its size, as from a pipe."""
    block = (len(data) << 3 | 1).to_bytes(3, "little") + data
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + block


def skippable(data, variant=0):
    return struct.pack("<II", 0x184D2A50 + variant, len(data)) + data


def gzip_member(data, extra=b""):
    """With every optional field but the header's checksum."""
    packer = zlib.compressobj(wbits=-15)
    return (b"\x1f\x8b\x08\x1c" + bytes(6) + struct.pack("<H", len(extra)) + extra
            + b"name\0comment\0" + packer.compress(data) + packer.flush()
            + struct.pack("<II", zlib.crc32(data), len(data)))


def xz_with_dictionary(data, code):
    """The block header, which follows the 12 bytes of the stream's, names the dictionary's size."""
    packed = bytearray(lzma.compress(data))
    packed[16] = code
    packed[20:24] = struct.pack("<I", zlib.crc32(packed[12:20]))
    return bytes(packed)


FILES = {
    "zstd, joined": zstd_frame(FIRST) + zstd_frame(b"") + zstd_frame(SECOND),
    "zstd, as pzstd": b"".join(skippable(b"size") + zstd_frame(part) for part in (FIRST, SECOND)),
    "zstd, seekable": zstd_frame(FIRST + SECOND) + skippable(bytes(300_000), 14),
    "zstd, long window": zstd_frame(FIRST + SECOND, 31),
    "gzip, joined": gzip.compress(b"") + gzip.compress(FIRST) + gzip.compress(SECOND),
    "gzip, padded": gzip.compress(FIRST + SECOND) + bytes(512),
    "gzip, long headers": b"".join(gzip_member(bytes([byte]), b"x" * 60_000)
                                   for byte in FIRST + SECOND),
    "lzma, joined and padded": lzma.compress(FIRST) + bytes(8) + lzma.compress(SECOND) + bytes(4),
    "lzma, largest dictionary": xz_with_dictionary(FIRST + SECOND, 37),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_compressed_file_reads_like_a_plain_one(tracepane, kind):
    tracepane.needs(kind.split(",")[0])
    (tracepane.directory / "input").write_bytes(FILES[kind])
    assert tracepane.functions("input") == EXPECTED
    assert not tracepane.warnings("input")
    assert "emit" in tracepane.run("report", "functions", "-", stdin=FILES[kind]).stdout
