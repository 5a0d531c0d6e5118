"""Made-up life before a camera that never sees an empty room."""

import random

from mien.common.clock import DAY_S, MINUTE_S
from mien.history.records import Activity, Alert
from mien.runtime.recorder import SAVE_EVERY_S
from mien.runtime.retention import DROP_EVERY_S

NEW_YEAR_S = 1_767_225_600  # 2026-01-01, in UTC
ALERTS_A_DAY = 24
EXPRESSIONS = ("neutral", "neutral", "happiness", "surprise", "sadness")
CAUSES = (None, "turned_away", "out_of_view", "hand_at_face")
SIGNS = {"eyes wide": 0.47, "brows drawn together": 0.31, "mouth open": 0.22}


def live_a_day(history, day, *, as_a_device=False):
    """It saves once, or `as_a_device` does: at each event, and otherwise now and then."""
    chance = random.Random(day)
    saved_at_s = NEW_YEAR_S + day * DAY_S
    for now_s in range(saved_at_s, saved_at_s + DAY_S, MINUTE_S):
        history.add_moment(_minute(now_s, chance))
        is_alerting = now_s % (DAY_S // ALERTS_A_DAY) == 33 * MINUTE_S
        for alert in _start_and_end(now_s, chance) if is_alerting else ():
            history.put_alert(alert)
            if as_a_device:
                history.save()
                saved_at_s = now_s
        if as_a_device and now_s - saved_at_s >= SAVE_EVERY_S:
            history.save()
            saved_at_s = now_s
        if as_a_device and now_s % DROP_EVERY_S == 0:
            history.drop_old(now_s)
    history.save()
    history.drop_old(now_s)


def _minute(now_s, chance):
    cause = chance.choice(CAUSES)
    cause_s = chance.uniform(2, MINUTE_S) if cause else 0
    expression = chance.choice(EXPRESSIONS)
    judged_s = MINUTE_S - cause_s
    return Activity(now_s, 60, 60, judged_s, chance.random(), expression, cause, cause_s)


def _start_and_end(now_s, chance):
    start = {
        "id": f"{chance.getrandbits(128):032x}",
        "start_s": now_s + chance.random(),
        "track": chance.randrange(1000),
        "score": chance.uniform(0.75, 1),
        "reason": ", ".join(SIGNS),
        "signs": SIGNS,
    }
    return Alert(**start), Alert(**start, duration_s=chance.uniform(5, 50), cause="calmed")
