"""Free-energy theory of the binary committee machine, for any odd number h of hidden units.

After Schwarze, Opper and Kinzel, Phys. Rev. A 46, R6185 (1992). Wherever a temperature is asked
for, T = ∞ is their high-temperature limit and a finite T is the annealed approximation.
"""

from committee.theory.binary.annealed import load_factor
from committee.theory.binary.diagram import PhaseDiagram, phase_diagram
from committee.theory.binary.one_branch import MAX_H, Branch, State, branch
from committee.theory.binary.overlaps import error_from_overlaps, free_energy
from committee.theory.binary.tables import branches, transitions

__all__ = [
    "MAX_H",
    "Branch",
    "PhaseDiagram",
    "State",
    "branch",
    "branches",
    "error_from_overlaps",
    "free_energy",
    "load_factor",
    "phase_diagram",
    "transitions",
]
