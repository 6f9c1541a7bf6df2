import time

from mgtscore.meter import Meter


def test_a_log_gets_a_line_every_half_minute(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    second = 0
    monkeypatch.setattr(time, "monotonic", lambda: second)
    with Meter() as meter:
        for second in range(70):
            meter.update(f"at {second}", second, 70)
    assert capsys.readouterr() == ("", "at 30\nat 60\n")


def test_a_terminal_gets_a_bar_and_standard_output_is_left_alone(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with Meter() as meter:
        meter.update("[bold]one of two", 1, 2)
        print("data")
    out, err = capsys.readouterr()
    assert out == "data\n"
    assert "[bold]one of two" in err
