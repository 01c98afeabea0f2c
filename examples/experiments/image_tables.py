"""The accuracy of kantor-adapt-deep on images, as Markdown tables."""

import shlex
from pathlib import Path

from accuracy_tables import save, table
from adaptation_tasks import FolderTask, Task
from laboratory import Laboratory, RunError, Setting


def gromov(lab: Laboratory) -> Path:
    rows = {
        name: Setting(name)
        for name in (
            "deep-fgw-jdot --as-published",
            "target-only --augmentation off",
            "deep-fgw-jdot --augmentation off",
            "target-only",
            "deep-fgw-jdot --alpha 0",
            "deep-fgw-jdot",
        )
    }
    tasks = [Task("MNIST 28x28", "all USPS", known_per_class=5)]
    title = "Deep FGW-JDOT with convolutions: 5 known labels a class"
    return save(lab.out / "image_gromov.md", table(lab, title, rows, tasks))


def digits(lab: Laboratory) -> Path:
    rows = {name: Setting(name) for name in ("source-only", "elot")}
    tasks = [Task("all USPS", "MNIST 28x28"), Task("MNIST 28x28", "all USPS")]
    return save(lab.out / "image_digits.md", table(lab, "ELOT on digits", rows, tasks))


# In the order of the ELOT paper's Table 2.
OFFICE_PAIRS = (
    ("amazon", "webcam"),
    ("dslr", "webcam"),
    ("webcam", "dslr"),
    ("amazon", "dslr"),
    ("dslr", "amazon"),
    ("webcam", "amazon"),
)
RIDGE = "source-only --model ridge"


def office_table(lab: Laboratory, title: str, target_classes: int | None, m_pot_mass: float) -> str:
    if lab.weights is None:
        raise RunError("the image-office parts need --weights")
    network = shlex.join([f"--weights={lab.weights}", f"--cache={lab.out / 'cache'}"])
    m_pot = f"m-pot --mass {m_pot_mass}"
    methods = ("source-only", "deepjdot", "jumbot", m_pot, "elot --as-published", "elot")
    rows = {RIDGE: Setting(f"{RIDGE} {network}")}
    rows |= {name: Setting(f"{name} --freeze=4 {network}") for name in methods}
    # Runs that started together would each fill the cache with the same images.
    for task in (FolderTask("dslr", "webcam"), FolderTask("dslr", "amazon")):
        lab.run_on_folders(task, rows[RIDGE], alone=True)
    return table(lab, title, rows, [FolderTask(*pair, target_classes) for pair in OFFICE_PAIRS])


def office(lab: Laboratory) -> Path:
    title = "Office-31 under a frozen ResNet"
    return save(lab.out / "image_office.md", office_table(lab, title, None, m_pot_mass=0.6))


def partial_office(lab: Laboratory) -> Path:
    title = "Office-31 under a frozen ResNet: the target has the first ten classes"
    return save(lab.out / "image_office_partial.md", office_table(lab, title, 10, m_pot_mass=0.4))
