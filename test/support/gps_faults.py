"""Drives past several signs, with random faults of the GPS receiver."""

import numpy as np

from support.routes import (
    GEOD,
    START_NS,
    Route,
    Sensors,
    identify_sign,
    list_ended_signs,
    measure_geo_error,
)


def edit_fixes(samples, start, seconds, edit_fix):
    """Replace each fix's arguments in an interval by `edit_fix(*arguments)`. None drops it."""
    edited = []
    for stamp_ns, method, arguments in samples:
        if method == "add_fix" and 0 <= (stamp_ns - START_NS) / 1e9 - start < seconds:
            arguments = edit_fix(*arguments)
        edited += [(stamp_ns, method, arguments)] * bool(arguments)
    return edited


def shift_fix(azimuth, metres, stamp_ns, latitude, longitude, *others):
    longitude, latitude, _ = GEOD.fwd(longitude, latitude, azimuth, metres)
    return stamp_ns, latitude, longitude, *others


def add_jump(samples, start, seconds, azimuth, metres):
    return edit_fixes(samples, start, seconds, lambda *fix: shift_fix(azimuth, metres, *fix))


def add_freeze(samples, start, seconds):
    fixes = []

    def repeat_first_fix(stamp_ns, *values):
        fixes.append(values)
        return stamp_ns, *fixes[0]

    return edit_fixes(samples, start, seconds, repeat_first_fix)


def keep_every_nth_fix(samples, period):
    def select_fix(*fix):
        return fix if round((fix[0] - START_NS) / 1e9) % period == 0 else None

    return edit_fixes(samples, -1, np.inf, select_fix)


def add_random_fault(samples, random, drive_seconds):
    """Return the fault's name and the edited samples."""
    start, seconds = random.uniform(2, drive_seconds - 2), random.uniform(2, 8)
    azimuth, metres = random.uniform(0, 360), np.exp(random.uniform(np.log(8), np.log(150)))

    def add_noise(*fix):
        return shift_fix(random.uniform(0, 360), random.rayleigh(2), *fix)

    def degrade_fix(stamp_ns, latitude, longitude, *_):
        return *shift_fix(azimuth, metres / 4, stamp_ns, latitude, longitude), max(metres / 4, 2)

    faults = {
        "jump": lambda: add_jump(samples, start, seconds, azimuth, metres),
        "lasting jump": lambda: add_jump(samples, start, np.inf, azimuth, metres),
        "outlier": lambda: add_jump(samples, start, 1, azimuth, 10 * metres),
        "freeze": lambda: add_freeze(samples, start, seconds),
        "gap": lambda: edit_fixes(samples, start, seconds, lambda *_: None),
        "sparse": lambda: keep_every_nth_fix(samples, round(seconds)),
        "noise": lambda: edit_fixes(samples, start, 2 * seconds, add_noise),
        "high std": lambda: edit_fixes(samples, start, 2 * seconds, degrade_fix),
    }
    name = random.choice(list(faults))
    return name, faults[name]()


def advance_fixes(samples, seconds):
    """Deliver each fix `seconds` before its stamp, as a run over a recording does."""
    advanced = [(t - seconds * 10**9 * (m == "add_fix"), m, a) for t, m, a in samples]
    return sorted(advanced, key=lambda sample: sample[0])


def make_faulty_drive(seed):
    """Return a route of 20 s with a sign every 4 s, and its observations."""
    random = np.random.default_rng(seed)
    route = Route(seed, 20, random.uniform(8, 25))
    for distance in route.distances[600:2000:400]:
        left = random.choice([-1, 1]) * random.uniform(4, 8)
        route.add_sign(distance, left, letter_height=random.uniform(0.15, 0.5))
    return route, list(route.generate_observations(seed))


def measure_faulty_drive(route, observations, seed):
    """Return the faults' names, and the error and the std of each sign that has a latitude.

    The seed also selects TF or GPS alone, a known or an unknown mount, and live or recorded fixes.
    """
    random = np.random.default_rng([seed, 1])
    has_tf, has_mount, is_recorded = random.random(3) < (0.3, 0.5, 0.5)
    sensors = Sensors(has_tf, has_mount, True, jitter_seconds=0.03, seed=seed)
    samples, names = sensors.list_samples(route), []
    for _ in range(random.integers(1, 3)):
        name, samples = add_random_fault(samples, random, route.seconds)
        names.append(name)
    samples = advance_fixes(samples, 10 * is_recorded)
    rows = []
    for sign in list_ended_signs(route, sensors, observations=observations, samples=samples):
        if geo := sign.geo_position:
            centre = identify_sign(route, sign).centre
            rows.append((measure_geo_error(geo.latitude, geo.longitude, centre), geo.std))
    return names, rows
