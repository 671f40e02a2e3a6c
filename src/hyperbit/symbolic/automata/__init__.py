"""Automata learnt from traces, held in hypervectors and decoded from them."""

from hyperbit.symbolic.automata.execution import Execution, Move
from hyperbit.symbolic.automata.machine import Machine, Transition
from hyperbit.symbolic.automata.model import Automaton, Violation
from hyperbit.symbolic.automata.steps import START

__all__ = ["START", "Automaton", "Execution", "Machine", "Move", "Transition", "Violation"]
