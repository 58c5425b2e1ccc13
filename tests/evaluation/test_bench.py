from contextlib import closing

from palmgate.evaluation.bench import administration
from palmgate.evaluation.bench.filler import filler
from palmgate.evaluation.bench.visitors import generated_visitors
from palmgate.recognition import search
from palmgate.recognition.probe import Probe
from palmgate.recognition.search import Index
from palmgate.service.hands.recognizing import identify
from support import error_line, lines, open_site, palmgate


def test_bench_reports_every_figure_and_keeps_a_site_that_only_a_demo_may_serve(tmp_path):
    kept, plot = tmp_path / "kept", tmp_path / "growth.png"
    (result,) = lines(palmgate("bench", "--hands", 8, "--keep", kept, "--plot", plot, "--json"))
    assert result["decisions"] == {"right": 96, "missed": 0, "false accepts": 0}
    assert all(each["value"] > 0 for each in (result["stages"] | result["totals"]).values())
    assert result["totals"]["disk for each hand"]["value"] <= 300
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert len(lines(palmgate("--state", kept, "people", "list", "--json"))) == result["hands"] == 8
    assert "demo" in error_line(palmgate("--state", kept, "serve", "--port", 0))
    assert "not empty" in error_line(palmgate("bench", "--keep", kept))
    with closing(open_site(kept)) as site:
        assert identify(site, filler(3)[1][1]).person == "generated-00003"


def test_the_two_step_search_finds_hands_through_additions_and_removals(monkeypatch):
    monkeypatch.setattr(search, "LONGLIST", 20)
    made = {str(number): filler(number) for number in range(60)}
    parts = [Index.of([(key, model.entry)]) for key, (model, _) in made.items()]
    index = Index.joined([Index.of([]), *parts]).without(["0", "30", "unknown"])
    for key, (_, placements) in made.items():
        probe = Probe(placements[2])
        assert (next(iter(index.shortlist(probe))) == key) == (key not in ("0", "30"))
    assert "59" not in index.shortlist(probe, without=["59"])


def test_the_administration_benchmark_times_commands_requests_and_the_door_meanwhile(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(administration, "_COMMANDS", administration._COMMANDS[-1:])
    monkeypatch.setattr(administration, "_LONG_COMMANDS", administration._LONG_COMMANDS[:1])
    monkeypatch.setattr(administration, "IDLE_PLACEMENTS", 1)
    monkeypatch.setattr(administration, "REPEATS", 1)
    admin = next(generated_visitors(tmp_path))
    timed = {t.work: t for t in administration.time_administration(tmp_path / "site", 10, admin)}
    assert timed["palmgate people import list.csv"].memory_mb > 0
    assert timed["GET health"].ms > 0
    assert timed["the slowest placement during people import later.csv"].times_idle > 0
