"""An automaton in C, as a step monitor. Names become keys; only the host keeps their text."""

import numpy as np

from hyperbit.export.plan import Plan
from hyperbit.export.syntax import Constants, Key, enumerators, literal
from hyperbit.symbolic.automata import Automaton
from hyperbit.symbolic.automata.pairs import DIM, MOST_DISTANCE
from hyperbit.symbolic.automata.steps import START


def describe(model: Automaton, plan: Plan) -> None:
    nodes, machines = list(model.machines), list(model.machines.values())
    counts = [
        (len(m.states), len(m.events), len(m.edges.starts), len(m.steps.starts)) for m in machines
    ]
    plan.data.struct(
        "hb_automaton",
        "automaton",
        seed=Key(model.space.seed),
        words=DIM // 32,
        most_distance=MOST_DISTANCE,
        ends=np.cumsum(counts, axis=0, dtype=np.uint32),
        state_keys=np.concatenate([m.states.keys for m in machines]),
        event_keys=np.concatenate([m.events.keys for m in machines]),
        edge_starts=np.concatenate([m.edges.starts for m in machines]),
        edge_bundles=np.concatenate([m.edges.bundles.words for m in machines]).view(np.uint32),
        step_starts=np.concatenate([m.steps.starts for m in machines]),
        step_bundles=np.concatenate([m.steps.bundles.words for m in machines]).view(np.uint32),
    )
    names = Constants()
    names.names("node_names", nodes)
    names.names("state_names", sorted({name for m in machines for name in m.states.names}))
    most_states = max(len(machine.states) for machine in machines)
    plan.use("automaton")
    plan.parts |= {"names": names, "nodes": enumerators(f"{plan.name}_node", nodes)}
    plan.sizes |= {
        "NODES": len(nodes),
        "HAS_NODES": int(model.node is not None),
        "MOST_STATES": most_states,
        "START": literal(START) if model.history else "NULL",
    }
    plan.code_bytes = 1600
    plan.ram_bytes = 400 + 2 * (most_states // 8)
