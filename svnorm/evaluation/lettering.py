"""Fonts for names in any script, and numbered labels for the names that no installed font can draw."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import matplotlib
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties

MAIN_FAMILY = "DejaVu Sans"  # which comes with matplotlib


@dataclass(frozen=True)
class Lettering:
    families: list[str]  # a character is drawn in the first that has it
    labels: dict[str, str]  # what to write for each name that cannot be drawn


def choose_lettering(names: Iterable[str]) -> Lettering:
    names = list(dict.fromkeys(names))
    families = [MAIN_FAMILY]
    missing = set("".join(names))
    missing -= _drawable(missing, font_manager.findfont(FontProperties(family=[MAIN_FAMILY])))
    if missing:
        coverage = _installed_coverage(missing)
        # The font with the most goes first, so that a name is in as few fonts as can be.
        for family in sorted(coverage, key=lambda family: (-len(coverage[family]), "Sans" not in family, family)):
            if missing & coverage[family]:
                families.append(family)
                missing -= coverage[family]
    illegible = [name for name in names if missing.intersection(name) or not _can_be_laid_out(name)]
    free_labels = (label for number in count(1) if (label := f"[{number}]") not in names)
    return Lettering(families, dict(zip(illegible, free_labels, strict=False)))


def _drawable(characters: set[str], font_file: str) -> set[str]:
    font = font_manager.get_font(font_file)
    return {character for character in characters if font.get_char_index(ord(character))}


def _installed_coverage(characters: set[str]) -> dict[str, set[str]]:
    """Which of the characters each installed font family has. matplotlib's own fonts are only for formulas."""
    manager = font_manager.fontManager
    listed = {font.fname for font in manager.ttflist}
    coverage: dict[str, set[str]] = {}
    for file in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError, ValueError):  # a damaged font, or one of bitmaps
            # matplotlib lists the fonts once, and would never see one that was installed after its first use.
            if file not in listed:
                manager.addfont(file)
            family = font_manager.get_font(file).family_name
            if "LastResort" not in family.replace(" ", ""):  # which draws a box for every character
                # A family's files can differ, and any of them may be the one that is used.
                coverage[family] = _drawable(coverage.get(family, characters), file)
    return coverage


def _can_be_laid_out(name: str) -> bool:
    """Before version 3.11, matplotlib neither joins nor reorders letters, as Arabic, Hebrew and Hindi need."""
    if matplotlib.__version_info__ >= (3, 11):
        return True
    return not any(unicodedata.bidirectional(c) in ("R", "AL") or unicodedata.category(c) == "Mc" for c in name)
