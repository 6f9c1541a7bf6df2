"""A gateway that several users share, with TLS, tokens, and its jobs and data in a bucket."""

import os
import secrets

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import trustme

import mgtscore
from commands import Shell, health, write_csv
from mgtscore import errors
from mgtscore.client.endpoint import Endpoint
from mgtscore.v1 import jobs_pb2, scoring_pb2
from s3_server import KEY, SECRET
from scoring import scores, texts

TOKENS = [secrets.token_hex(16) for _ in range(2)]
TEXTS = texts(50)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("keys"), trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    (folder / "tokens").write_text(f"# The teams\r\n{TOKENS[0]}\r\n\r\n{TOKENS[1]}\r\n")
    (folder / "short").write_text("password")
    return folder


@pytest.fixture(scope="module")
def shared(model, keys, s3):
    with Shell().serving(
        *(f"--model={model}", "--precision=fp32", "--no-cache", "--max-upload=1MB"),
        *(
            f"--tls-cert={keys}/cert.pem",
            f"--tls-key={keys}/key.pem",
            f"--token-file={keys}/tokens",
        ),
        *(f"--job-store=s3://{KEY}:{SECRET}@bucket/shared/jobs", "--data-root=s3://bucket/shared"),
    ) as server:
        yield server
        log = server.log()
    assert not [secret for secret in (SECRET, *TOKENS, *TEXTS) if secret in log]


@pytest.fixture
def users(shared, keys):
    clients = [mgtscore.Client(shared.address, token=t, ca_cert=keys / "ca.pem") for t in TOKENS]
    with clients[0], clients[1]:
        yield clients


@pytest.fixture
def secure_channel(keys):
    credentials = grpc.ssl_channel_credentials((keys / "ca.pem").read_bytes())
    return lambda address: grpc.secure_channel(address, credentials)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--host=0.0.0.0", "--insecure"),
        ("--host=0.0.0.0 --token-file={keys}/tokens", "--insecure"),
        ("--host=0.0.0.0 --tls-cert={keys}/cert.pem --tls-key={keys}/key.pem", "--insecure"),
        ("--tls-cert={keys}/ca.pem --tls-key={keys}/key.pem", "aren't a certificate and its key"),
        ("--token-file={keys}/short", "Line 1 of"),
    ],
)
def test_an_unsafe_server_does_not_start(keys, arguments, message):
    refusal = Shell().run("serve", *arguments.format(keys=keys).split(), code=2).stderr
    assert (message in refusal, "password" in refusal.replace("without a password", "")) == (
        True,
        False,
    )


def test_every_call_needs_a_token_and_health_needs_none(shared, secure_channel):
    services = [module.DESCRIPTOR.services_by_name for module in (scoring_pb2, jobs_pb2)]
    methods = [
        method for each in services for service in each.values() for method in service.methods
    ]
    with secure_channel(shared.address) as channel:
        for method in methods:
            call = channel.unary_unary(f"/{method.containing_service.full_name}/{method.name}")
            for metadata in (), [("authorization", f"Bearer {TOKENS[0][:-1]}")]:
                with pytest.raises(grpc.RpcError) as caught:
                    call(b"", 10, metadata)
                assert caught.value.code() is grpc.StatusCode.UNAUTHENTICATED
    assert health(shared.address, "", secure_channel)


def test_a_client_without_the_right_tls_gets_nowhere(shared, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for authority in None, tmp_path / "other.pem":
        with (
            mgtscore.Client(shared.address, token=TOKENS[0], ca_cert=authority) as client,
            pytest.raises(errors.UnavailableError, match="--ca-cert"),
        ):
            client.info()


def test_another_machine_gets_tls_and_never_the_private_token(tmp_path, monkeypatch):
    monkeypatch.setenv("MGTSCORE_HOME", str(tmp_path))
    (tmp_path / "tokens").mkdir()
    (tmp_path / "tokens/50051").write_text("private")
    here, there = (Endpoint(f"{h}:50051", None, None, False, {}) for h in ("[::1]", "gateway.test"))
    assert (here._credentials, here.metadata()) == (None, (("authorization", "Bearer private"),))
    assert (there._credentials is not None, there.metadata()) == (True, ())


def test_a_job_belongs_to_the_token_that_made_it(users):
    own, other = (user.submit(TEXTS, request_id="same") for user in users)
    own.wait()
    assert own.id != other.id
    assert own.id not in [status.id for status in users[1].jobs()]
    foreign = users[1].job(own.id)
    for call in ("status", "wait", "results", "metrics", "cancel", "delete"):
        with pytest.raises(errors.NotFoundError):
            getattr(foreign, call)()
    assert own.results().num_rows == len(TEXTS)


def test_the_workers_read_a_bucket_but_not_the_job_store_in_it(users, s3, model):
    pq.write_table(pa.table({"text": TEXTS}), "bucket/shared/data/a.parquet", filesystem=s3)
    job = users[0].submit_uri("s3://bucket/shared/data/*.parquet")
    job.wait()
    assert job.results()["score"].to_pylist() == pytest.approx(scores(model, TEXTS), abs=1e-6)
    for uri in ("s3://bucket/shared", "s3://bucket/shared/jobs", "s3://bucket/other"):
        with pytest.raises(errors.ForbiddenError):
            users[1].submit_uri(uri)


def test_an_endless_upload_is_refused_at_the_limit(users):
    with pytest.raises(errors.LimitError, match="--max-upload"):
        users[0].submit(iter(lambda: " " * 10_000, None))


def test_no_request_can_name_a_model():
    messages = [m for each in (scoring_pb2, jobs_pb2) for m in vars(each).values()]
    requests = [m.DESCRIPTOR for m in messages if getattr(m, "__name__", "").endswith("Request")]
    assert len(requests) > 10
    assert not [field for request in requests for field in request.fields if "model" in field.name]


def test_the_commands_take_the_token_and_the_authority(shared, keys, tmp_path):
    shell = Shell(MGTSCORE_TOKEN=TOKENS[1], MGTSCORE_CA_CERT=os.fspath(keys / "ca.pem"))
    file = write_csv(tmp_path / "in.csv", [{"text": text} for text in TEXTS])
    shell.run("score", file, "-o", tmp_path / "out", "--server", shared.address)
    assert len((tmp_path / "out/in.csv").read_text().splitlines()) == 1 + len(TEXTS)
