import json

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from commands import Shell, eventually, write_csv
from mgtscore import limits
from mgtscore.v1 import jobs_pb2, jobs_pb2_grpc, scoring_pb2, scoring_pb2_grpc
from scoring import scores, texts


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as channel:
        yield channel


def test_health_and_reflection(channel):
    reflection = ProtoReflectionDescriptorDatabase(channel)
    assert reflection.FindFileContainingSymbol("mgtscore.v1.JobService").name.endswith("jobs.proto")
    services = [name for name in reflection.get_services() if name.startswith("mgtscore")]
    assert len(services) == 2
    for service in ["", *services]:
        request = health_pb2.HealthCheckRequest(service=service)
        assert health_pb2_grpc.HealthStub(channel).Check(request).status == 1


def test_everything_listens_on_loopback(server):
    listeners = server.shell.listeners()
    assert len(listeners) > 5
    assert all(ip.is_loopback for ip in listeners)


def test_the_gateway_loads_no_torch(server):
    assert not [m.path for m in psutil.Process(server.pid).memory_maps() if "libtorch" in m.path]


def test_a_second_server_cannot_take_the_port(server, model):
    port = server.address.rpartition(":")[2]
    assert "--port" in Shell().run("serve", f"--port={port}", f"--model={model}", code=1).stderr


def test_a_host_beyond_loopback_must_be_asked_for_twice():
    assert "--insecure" in Shell().run("serve", "--host=0.0.0.0", code=2).stderr


def test_too_many_documents_are_refused(channel):
    documents = [scoring_pb2.Document()] * (limits.MAX_BATCH_DOCUMENTS + 1)
    with pytest.raises(grpc.RpcError) as caught:
        scoring_pb2_grpc.ScoringServiceStub(channel).Score(
            scoring_pb2.ScoreRequest(documents=documents)
        )
    assert caught.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.parametrize(
    ("requests", "message"),
    [
        ([{"total_rows": 0}], "no header"),
        ([{"header": {}}], "broke off"),
        ([{"header": {}}, {"total_rows": 5}], "broke off"),
        ([{"header": {}}, {"documents": b"not Arrow"}], "not an Arrow"),
    ],
)
def test_a_malformed_upload_is_refused(channel, requests, message):
    with pytest.raises(grpc.RpcError, match=message) as caught:
        jobs_pb2_grpc.JobServiceStub(channel).UploadJob(
            jobs_pb2.UploadJobRequest(**r) for r in requests
        )
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_jobs_are_paged_newest_first(channel, client):
    made = [client.submit(["a text"]).id for _ in range(5)]
    stub, token, listed = jobs_pb2_grpc.JobServiceStub(channel), "", []
    while token or not listed:
        page = stub.ListJobs(jobs_pb2.ListJobsRequest(page_size=2, page_token=token))
        token, listed = page.next_page_token, listed + [job.id for job in page.jobs]
    assert listed == [status.id for status in client.jobs()]
    assert listed[:5] == made[::-1]


def test_the_job_commands(server, model, tmp_path):
    shell = Shell(MGTSCORE_SERVER=server.address)
    rows = [{"text": text, "label": row % 2} for row, text in enumerate(texts(10))]
    job = shell.run("jobs", "submit", write_csv(tmp_path / "in.csv", rows)).stdout.strip()
    assert "Scored 10 of 10" in shell.run("jobs", "watch", job).stderr
    assert shell.run("jobs", "list").stdout.splitlines()[1].split()[:2] == [job, "succeeded"]
    assert json.loads(shell.run("jobs", "list", "--json").stdout)[0]["source"] == "in.csv"
    assert "succeeded" in shell.run("jobs", "cancel", job).stderr
    shell.run("jobs", "results", job, "-o", tmp_path / "out.csv")
    evaluated = shell.run("evaluate", tmp_path / "out.csv", "--json").stdout
    assert shell.run("jobs", "metrics", job, "--json").stdout == evaluated
    shell.run("jobs", "delete", job)
    assert "no job" in shell.run("jobs", "watch", job, code=1).stderr


def test_score_on_a_server_leaves_no_job(server, client, model, tmp_path):
    before = [status.id for status in client.jobs()]
    file = write_csv(tmp_path / "in.csv", [{"text": text} for text in texts(10)])
    lines = Shell().run("score", file, "--server", server.address).stdout.splitlines()
    assert [json.loads(line)["score"] for line in lines] == pytest.approx(scores(model, texts(10)))
    assert [status.id for status in client.jobs()] == before
    refused = Shell().run("score", file, "--server", server.address, "--precision=int8", code=2)
    assert "server's choice" in refused.stderr


@pytest.mark.parametrize("actor", ["EncoderActor", "PreparerActor"])
def test_a_job_survives_a_killed_actor(server, client, model, actor):
    corpus = texts(4000, seed=actor)
    job = client.submit(corpus)
    eventually(lambda: job.status().tally.documents)
    processes = server.shell.processes()
    next(process for process in processes if actor in " ".join(process.cmdline())).kill()
    job.wait()
    assert job.results()["score"].to_pylist() == pytest.approx(scores(model, corpus), abs=1e-6)
