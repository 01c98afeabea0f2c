"""Makes an Office-31 table with a tiny ResNet and coloured squares, in place of the real ones.

Usage: office_table.py KANTOR_ADAPT_DEEP
"""

import sys
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/experiments"))
import image_tables
from adaptation_tasks import FolderTask
from laboratory import Laboratory

PROGRAM = sys.argv.pop()
WIDTH = 8
COLOURS = {"blue": (0, 0, 200), "green": (0, 200, 0), "red": (200, 0, 0)}


def write_resnet(folder, random):
    def layer(convolution, norm, inputs, size):
        weights = random.normal(size=(WIDTH, inputs, size, size)) / size / inputs**0.5
        np.save(folder / f"{convolution}.weight.npy", weights)
        for name, value in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            np.save(folder / f"{norm}.{name}.npy", np.full(WIDTH, value, float))

    folder.mkdir()
    layer("conv1", "bn1", 3, 7)
    for stage in range(1, 5):
        block = f"layer{stage}.0"
        for number in (1, 2):
            layer(f"{block}.conv{number}", f"{block}.bn{number}", WIDTH, 3)
        if stage > 1:
            layer(f"{block}.downsample.0", f"{block}.downsample.1", WIDTH, 1)


def write_photographs(folder, random):
    for domain in ("amazon/images", "dslr", "webcam"):
        for name, colour in COLOURS.items():
            (folder / domain / name).mkdir(parents=True)
            for number in range(4):
                pixels = (colour + random.integers(50, size=(8, 8, 3))).astype(np.uint8)
                Image.fromarray(pixels).save(folder / domain / name / f"{number}.png")


class OfficeTable(unittest.TestCase):
    def test_a_partial_target_has_the_first_classes(self):
        folder = Path(self.enterContext(TemporaryDirectory()))
        write_photographs(folder / "office31", np.random.default_rng(0))
        scratch = Path(self.enterContext(TemporaryDirectory()))

        target = FolderTask("dslr", "amazon", 2).folders(folder, scratch)["target"]

        self.assertEqual(sorted(path.name for path in target.iterdir()), ["blue", "green"])

    def test_an_interrupted_partial_table_resumes(self):
        folder = Path(self.enterContext(TemporaryDirectory()))
        random = np.random.default_rng(0)
        write_resnet(folder / "tiny", random)
        write_photographs(folder / "office31", random)
        lab = Laboratory(PROGRAM, folder, folder, jobs=2, weights=folder / "tiny")
        self.enterContext(patch.object(image_tables, "OFFICE_PAIRS", [("webcam", "amazon")]))

        table = image_tables.office_table(lab, "Two of three", 2, m_pot_mass=0.4)

        self.assertRegex(table, r"\| elot +\| 100.0 ± 0.0")
        self.assertRegex(table, r"\| m-pot --mass 0.4 .*\| 0.40")
        self.assertEqual(len(list(folder.glob("cache/*/*"))), 36)

        pages = list(lab.notebook.folder.iterdir())
        self.assertEqual(len(pages), 7 * 3)
        pages.pop().unlink()
        written = [page.stat().st_mtime_ns for page in pages]
        self.assertEqual(image_tables.office_table(lab, "Two of three", 2, m_pot_mass=0.4), table)
        self.assertEqual([page.stat().st_mtime_ns for page in pages], written)


unittest.main()
