"""The tables, each with its cases and its layout."""

from cases import (
    adaptation,
    clouds,
    compile_time,
    drop_in,
    families,
    gromov,
    large,
    linear,
    loops,
    matchings,
    means,
    ranks,
    repeated,
    structures,
    tools,
    variants,
)

SUBJECTS = (
    linear,
    means,
    drop_in,
    repeated,
    large,
    clouds,
    families,
    gromov,
    matchings,
    structures,
    tools,
    loops,
    variants,
    adaptation,
    ranks,
    compile_time,
)
TABLES = [table for subject in SUBJECTS for table in subject.TABLES]
