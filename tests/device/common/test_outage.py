import types

from mien.common.outage import LONGEST_WAIT_S, Outage


def test_faults_that_never_read_the_same_do_not_fill_the_log(caplog):
    outage = Outage("camera")
    for number in range(1000):
        outage.failed(f"failed at rtsp://me:hunter2@cam, try {number}")
    assert len(caplog.records) == 5
    assert outage.fault == "failed at rtsp://cam, try 999"


def test_a_day_of_one_fault_logs_little_and_backs_off_to_a_cap(monkeypatch, caplog):
    outage = Outage("camera")
    now_s = 0.0
    waits_s = []
    monkeypatch.setattr("mien.common.outage.time", types.SimpleNamespace(monotonic=lambda: now_s))
    while now_s < 86_400:
        waits_s.append(outage.failed("is gone"))
        now_s += waits_s[-1]
    assert waits_s[0] < waits_s[1] < max(waits_s) == LONGEST_WAIT_S
    assert 100 < len(caplog.records) <= 145
