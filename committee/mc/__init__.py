"""Monte Carlo for the binary committee machine that learns a perceptron.

After Schwarze, Opper and Kinzel, Phys. Rev. A 46, R6185 (1992).
"""

from committee.mc.chain import Chain, Problem, draw_problem
from committee.mc.job import simulate
from committee.mc.summary import summarise

__all__ = ["Chain", "Problem", "draw_problem", "simulate", "summarise"]
