"""Whether a network that the agent calls its target is one. The values come out right even if it is not."""

from typing import Any

import numpy as np

from snakekit.agent.updates import DivergedError
from snakelab.checks import networks
from snakelab.checks.findings import Finding, fault, tick
from snakelab.checks.learning import see_rule
from snakelab.checks.pupils import Pupil
from snakelab.checks.world import GAMES

_TRIES = 5  # a renewal may wipe out the mark before any update has met it
_UPDATES_THAT_MEET_IT = 8  # some of which are surely of a move that does not end its game


def check_target_network(pupil: Pupil) -> Finding | None:
    """None if no network has "target" in its name, or nothing could be seen. This spoils the pupil."""
    found = networks.networks_of(pupil.agent)
    name = next((name for name in found if "target" in name.lower()), None)
    if name is None:
        return None
    target = found[name]
    see = see_rule(pupil.agent)
    alike = {other: network for other, network in found.items() if _shapes_of(network) == _shapes_of(target)}
    others = [other for other in alike if "target" not in other.lower()]
    if others and all(_ids_of_weights(network) == _ids_of_weights(target) for network in alike.values()):
        words = f"`{name}` and `{others[0]}` have the very same weights, so the target moves with every update."
        return fault("target-copy", f"{words} Build a second network, and copy the weights into it. {see}")
    is_used = _is_used(target, pupil)
    if is_used is None:
        return None
    if is_used:
        return tick("target-copy", f"`{name}` is a network of its own, and the targets come from it.")
    return fault("target-copy", f"No target comes from `{name}`: whatever its weights, the same is learned. {see}")


def _shapes_of(network: Any) -> list[tuple[int, ...]]:
    return [tuple(weight.shape) for weight in networks.weights_of(network)]


def _ids_of_weights(network: Any) -> set[int]:
    return set(map(id, networks.weights_of(network)))


def _is_used(target: Any, pupil: Pupil) -> bool | None:
    """Mark its weights with NaN, which spreads to whatever is worked out from them. None if that shows nothing."""
    weights = networks.weights_of(target)
    for _ in range(_TRIES):
        for weight in weights:
            networks.assign(weight, np.full(tuple(weight.shape), np.nan))
        updates = pupil.optimizers.updates()
        try:
            for game in GAMES:
                pupil.play(game)
            if not np.isfinite(pupil.values()).all():
                return True
        except DivergedError:
            return True
        except Exception:  # NaN may trip the learner's own code, wherever it was read
            return None
        is_still_marked = np.isnan(networks.values_of(weights[0])).all()
        if is_still_marked and pupil.optimizers.updates() - updates >= _UPDATES_THAT_MEET_IT:
            return False
    return None
