from contextlib import closing

from palmgate.evaluation.bench.filler import filler
from palmgate.recognition import search
from palmgate.recognition.probe import Probe
from palmgate.recognition.search import Index
from palmgate.service.recognizing import identify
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
