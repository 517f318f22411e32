"""The service, as a real process over HTTP."""

import json
import shutil
import signal
import socket
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

import obx
from obx.serving.bodies import MAX_REQUEST_BYTES, MAX_REQUEST_ROWS
from tests.cli.running import run
from tests.reasons.loans import BAD_ROW, SPEC, loans
from tests.serving.service import listening, reply_on, serving

INPUTS = "s.obx", "--model", "m.rule", "--reference", "training.csv"
EFFECT = {"row": BAD_ROW, "method": "effect"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    spec = SPEC.replace("integer 0..3", "real 0.. or missing")
    (folder / "s.obx").write_text(spec + 'reason VeryLate "Arrears" code "07" for 1')
    (folder / "m.rule").write_text("late >= 2 and debt > income")
    loans(300).to_csv(folder / "training.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def service(folder):
    with serving(folder, *INPUTS) as running:
        yield running


@pytest.fixture(scope="module")
def explainer(folder):
    return obx.Explainer(folder / "m.rule", folder / "s.obx", folder / "training.csv")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("reasons", {}),
        ("reasons", {"method": "effect", "limit": 2, "exclude": ["home"], "prove": True}),
        ("explain", {"limit": None, "terms": "basic", "timeout": 5}),
        ("why_not", {"target": False, "costs": {"debt": 1}, "bounds": {"debt": [1, None]}}),
        ("why_not", {"frozen": "late", "costs": "spread", "alternatives": 1}),
        ("verify", {"query": "VeryLate and Indebted"}),
    ],
)
def test_a_route_gives_the_json_of_its_call(service, explainer, name, options):
    route, expected = "/" + name.replace("_", "-"), getattr(explainer, name)(BAD_ROW, **options)
    assert service.request(route, {"row": BAD_ROW, **options}) == (200, expected.to_dict())
    batch = service.request(route, {"rows": [BAD_ROW] * 2, **options})
    assert batch == (200, {"results": [expected.to_dict()] * 2})


def test_a_policy_needs_no_row(service):
    status, body = service.request("/verify", {"query": "VeryLate", "prediction": True})
    assert (status, body["reason"]) == (200, "counterexample")


def test_a_bad_row_in_a_batch_gets_its_own_problems(service):
    granted = BAD_ROW | {"late": 0}
    rows = [BAD_ROW | {"home": "boat"}, BAD_ROW, {"late": 1}, None, "training.csv", granted]
    status, body = service.request("/why-not", {"rows": rows, "target": False})
    problems = [" ".join(result.get("problems", ())) for result in body["results"]]
    assert status == 200 and body["results"][1]["status"] == "found"
    assert "{own, rent, other}" in problems[0] and "no value for debt" in problems[2]
    assert "JSON object" in problems[3] == problems[4] and "already" in problems[5]
    assert service.request("/reasons", {"rows": []}) == (200, {"results": []})


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("{", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ("[]", "a JSON object"),
        ('{"row": {"late": 1, "late": 2}}', "late is given twice"),
        ({}, '"row" or "rows"'),
        ({"row": BAD_ROW, "rows": []}, '"row" or "rows"'),
        ({"rows": "training.csv"}, "a list of rows"),
        ({"row": "training.csv"}, "a JSON object"),
        ({"row": BAD_ROW | {"late": [1]}}, "outside its domain"),
        ({"row": BAD_ROW | {"home": "\ud800"}}, "outside its domain"),
        ({"row": BAD_ROW, "metod": "effect"}, "did you mean method"),
        ({"row": BAD_ROW, "records": "."}, "no option records"),
        ({"row": BAD_ROW, "limit": "2"}, "limit: "),
        ({"row": BAD_ROW, "limit": 10**9}, "100"),
        ({"row": BAD_ROW, "timeout": None}, "timeout: "),
        ({"row": BAD_ROW, "timeout": 61}, "60"),
        ({"rows": [BAD_ROW], "exclude": ["hom"]}, "did you mean home"),
    ],
)
def test_bad_input_gets_422_and_its_cause(service, body, problem):
    status, reply = service.request("/reasons", body)
    assert status == 422 and problem in reply["problems"][0]


def test_a_request_past_a_limit_gets_413(service):
    assert service.request("/reasons", {"rows": [{}] * (MAX_REQUEST_ROWS + 1)}).status == 413
    with closing(service.connect()) as connection:
        connection.request("POST", "/reasons", b"", {"Content-Length": MAX_REQUEST_BYTES + 1})
        assert reply_on(connection).status == 413
    chunks = iter([b" " * MAX_REQUEST_BYTES, b" "])
    assert service.request("/reasons", chunks).status == 413


def test_the_schema_has_the_attributes_and_the_options(service):
    status, schema = service.request("/openapi.json")
    row = schema["components"]["schemas"]["Row"]
    assert status == 200 and row["required"] == list(BAD_ROW)
    assert row["properties"]["late"] == {"type": "integer", "minimum": 0, "maximum": 4}
    assert row["properties"]["noise"] == {"type": ["number", "null"], "minimum": 0}
    assert row["properties"]["home"] == {"enum": ["own", "rent", "other"]}
    assert set(schema["paths"]) == {"/reasons", "/explain", "/why-not", "/verify", "/health"}
    body = schema["paths"]["/reasons"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["properties"]["method"]["enum"] == ["rule", "effect"]
    assert service.request("/docs") == (404, {"problems": ["Not Found"]})


def test_without_a_token_only_this_machines_programs_are_answered(service):
    (listener,) = [c for c in psutil.Process(service.process.pid).net_connections() if not c.raddr]
    assert listener.laddr.ip == "127.0.0.1"
    assert service.request("/reasons", EFFECT, Host="localhost").status == 200
    assert service.request("/reasons", EFFECT, Host="pages.example").status == 403
    assert service.request("/reasons", EFFECT, Origin="https://pages.example").status == 403


def test_another_address_needs_a_token_and_a_taken_port_is_named(service, capsys, monkeypatch):
    monkeypatch.delenv("OBX_TOKEN", raising=False)
    refused = run(capsys, "serve", *INPUTS, "--host", "0.0.0.0")
    assert refused.status == 2 and "OBX_TOKEN" in refused.err and "--behind-proxy" in refused.err
    taken = run(capsys, "serve", *INPUTS, "--port", service.port)
    assert taken.status == 2 and "cannot listen" in taken.err


def test_behind_a_proxy_any_host_is_answered(folder):
    with serving(folder, *INPUTS, "--behind-proxy") as service:
        assert service.request("/reasons", EFFECT, Host="lender.example").status == 200


def test_a_token_and_records_on_two_workers(folder):
    right, kept = {"Authorization": "Bearer s3cret"}, folder / "kept"
    with serving(folder, *INPUTS, "--records", "kept", "--workers", 2, token="s3cret") as service:
        for headers in {}, {"Authorization": "Bearer s3cre"}, {"Authorization": "Basic s3cret"}:
            assert service.request("/reasons", EFFECT, **headers).status == 401
            assert service.request("/openapi.json", **headers).status == 401

        with ThreadPoolExecutor(4) as clients:
            replies = list(
                clients.map(lambda _: service.request("/reasons", EFFECT, **right), range(12))
            )
        names = {reply.body["record"] for reply in replies}
        assert names == {path.name for path in kept.iterdir()} and len(names) == 12
        path = kept / names.pop()
        assert "reasons by effect are: Arrears" in str(obx.recheck(path)) and obx.recheck(path)
        recorded, health = json.loads(path.read_text())["inputs"], service.request("/health").body
        assert health["status"] == "ok" and health["inputs"].keys() == recorded.keys()
        assert all(own.items() < recorded[role].items() for role, own in health["inputs"].items())

        shutil.rmtree(kept)
        status, body = service.request("/reasons", EFFECT, **right)
        assert (status, list(body)) == (503, ["problems"])

        workers = psutil.Process(service.process.pid).children()
        service.process.kill()
        assert not psutil.wait_procs(workers, timeout=60)[1] or all(
            worker.status() == psutil.STATUS_ZOMBIE for worker in workers if worker.is_running()
        )


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_what_is_in_flight(folder, workers):
    kept = folder / f"kept by {workers}"
    with serving(folder, *INPUTS, "--workers", workers, "--records", kept) as service:
        with closing(service.connect()) as connection:
            connection.request("POST", "/explain", json.dumps({"rows": [BAD_ROW] * 400}))
            wait_until(lambda: any(kept.iterdir()))
            service.process.send_signal(signal.SIGTERM)
            status, body = reply_on(connection)
        assert status == 200 and [own["status"] for own in body["results"]] == ["explained"] * 400
        assert service.process.wait(60) == 0
        with pytest.raises(ConnectionError):
            socket.create_connection(("127.0.0.1", service.port))


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


# A host's own application, with obx inside. Its proofs last until a file appears.
HOST = """
    import pathlib, socket, sys, time
    import fastapi, uvicorn
    import obx, obx.serving.app

    class Slow(obx.Explainer):
        def explain(self, row, **options):
            pathlib.Path("begun").touch()
            while not pathlib.Path("go on").exists():
                time.sleep(0.01)
            return super().explain(row, **options)

    obx.serving.app.MAX_REQUEST_SECONDS = 2
    app = fastapi.FastAPI()
    app.mount("/obx", obx.service(Slow("m.rule", "s.obx", "training.csv")))
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"Listening on :{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
"""


def test_mounted_a_slow_proof_holds_up_no_other_request_and_a_batch_has_a_time_limit(folder):
    command = [sys.executable, "-c", textwrap.dedent(HOST)]
    with listening(command, folder) as service, closing(service.connect()) as slow:
        slow.request("POST", "/obx/explain", json.dumps({"rows": [BAD_ROW] * 2}))
        wait_until((folder / "begun").exists)
        assert service.request("/obx/reasons", EFFECT).body["reasons"][0]["code"] == "07"
        time.sleep(2)
        (folder / "go on").touch()
        first, second = reply_on(slow).body["results"]
        assert "status" in first and "passed before this row" in second["problems"][0]


def test_without_the_extra_the_message_names_it(explainer, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(obx.MissingExtraError, match=r"obx\[serve\]"):
        obx.service(explainer)
