from prometheus_client.parser import text_string_to_metric_families

from support import ALICE, STRANGER, frame

TOKEN = "a token of enough letters"


def test_metrics_need_their_token_and_name_nobody(state, start_daemon, tmp_path):
    (tmp_path / "palmgate.metrics").write_text(f"{TOKEN}\n")
    credentials = {"CREDENTIALS_DIRECTORY": str(tmp_path)}
    daemon = start_daemon(state, "[metrics]\nenabled = true", env=credentials)
    for image in (frame(ALICE), frame(STRANGER), frame(ALICE) * 0):
        daemon.place(image)
    for wrong in (b"", b"Bearer", b"Bearer \xff", f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}"):
        assert daemon.http.get("/metrics", headers={"Authorization": wrong}).status_code == 401
    right = {"Authorization": f"Bearer {TOKEN}"}
    assert daemon.http.get("/api/admin/people", headers=right).status_code == 401
    families = text_string_to_metric_families(daemon.http.get("/metrics", headers=right).text)
    samples = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    for outcome in ("accept", "reject", "retry"):
        assert samples["palmgate_decisions_total", outcome] == 1
    assert samples["palmgate_retries_total", "dark"] == 1
    assert samples["palmgate_decision_seconds_count",] == 3
    assert samples["palmgate_healthy", "camera"] == samples["palmgate_healthy", "disk"] == 1
    assert ("palmgate_healthy", "clock") in samples
    assert not {"007", "7", "Alice", "Bob"} & {label for key in samples for label in key}


def test_they_are_off_by_default_and_without_a_token(state, start_daemon, tmp_path):
    (tmp_path / "token").write_text("\n")
    for settings in ("", f'[metrics]\nenabled = true\ntoken_file = "{tmp_path}/token"'):
        daemon = start_daemon(state, settings)
        assert daemon.http.get("/metrics").status_code == 404
        assert daemon.faults() == ["metrics"] * bool(settings)
        daemon.close()
