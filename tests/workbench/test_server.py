"""`obx workbench` as a real process."""

import socket

import pytest

from tests.cli.running import run
from tests.workbench.clinic import write_inputs
from tests.workbench.running import workbench_process

RENAMING = {"kind": "rename", "term": "Young", "label": "junior"}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbench")
    with workbench_process(folder, *write_inputs(folder)) as running:
        yield running


def test_every_address_needs_the_token(running):
    for token, expected in (running.token, 200), ("wrong", 403), ("%C3%A9", 403):
        assert running.request(f"/?token={token}")[0] == expected
        assert running.request(f"/{token}/page/main.js")[0] == expected
        assert running.request(f"/{token}/ask/state", {})[0] == expected
    status, text = running.request("/")
    assert status == 403 and running.token not in text


def test_another_host_or_origin_is_refused(running):
    own = f"localhost:{running.port}"
    path = f"/{running.token}/ask/state"
    assert running.request(path, {}, Host=own, Origin=f"http://{own}")[0] == 200
    for headers in (
        {"Host": f"elsewhere.example:{running.port}"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": f"http://127.0.0.1:{running.port + 1}"},
        {"Origin": "null"},
    ):
        assert running.request(path, {}, **headers)[0] == 403


def test_only_the_pages_own_files_and_public_methods_are_reached(running):
    for path in "page/../app.py", "page/index.html", "ask/_editor":
        assert running.request(f"/{running.token}/{path}")[0] == 404


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("row", {"number": "one", "changes": {}}),
        ("row", {"number": 10**30, "changes": {}}),
        ("term", {"term": "A and ("}),
        ("column", {"attribute": "agee"}),
        ("keep", {"revision": "", "edit": {"kind": "unknown"}}),
        ("preview", {"edit": {"kind": "reasons", "prediction": 7, "changes": []}}),
        ("report", {"proofs": -1, "plans": 0, "frozen": []}),
        ("state", {"more": 1}),
    ],
)
def test_a_bad_request_gets_its_cause(running, name, body):
    status, reply = running.ask(name, **body)
    assert status in (200, 422) and "obx failed" not in reply["problems"][0]["message"]


def test_a_kept_edit_outlives_a_kill_and_a_stale_one_is_refused(tmp_path):
    with workbench_process(tmp_path, *write_inputs(tmp_path)) as running:
        _, seen = running.ask("revision")
        assert running.ask("keep", **seen, edit=RENAMING)[0] == 200
        assert running.ask("keep", **seen, edit={**RENAMING, "label": "young"})[0] == 409
        assert "made from" in running.ask("report", proofs=2, plans=1, frozen=["age"])[1]["text"]
    assert '"junior"' in (tmp_path / "clinic.obx").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "clinic.obx",
        "model.skops",
        "rows.csv",
    ]


def test_it_stops_cleanly_on_a_signal(tmp_path):
    with workbench_process(tmp_path, *write_inputs(tmp_path)) as running:
        running.ask("overview")
        running.process.terminate()
        assert running.process.wait(60) == 0


def test_what_the_page_cannot_mend_is_told_at_the_start(tmp_path, capsys):
    spec, *inputs = write_inputs(tmp_path)
    status, _, errors = run(capsys, "workbench", spec, *inputs, "--id", "name")
    assert status == 2 and "no column name" in errors
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = run(
            capsys, "workbench", spec, *inputs, "--port", taken.getsockname()[1]
        )
    assert status == 2 and "cannot listen" in errors
