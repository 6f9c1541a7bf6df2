import asyncio
import json

import grpc
import pytest

import mgtscore
from commands import Shell, authorised, write_csv
from mgtscore.errors import InputError
from mgtscore.thresholds import Tail, read_thresholds
from mgtscore.v1 import scoring_pb2, scoring_pb2_grpc
from scoring import scores
from verdicts.writing import GERMAN, HUMANS, OTHERS

FPR = 0.1
SCHOOLS = ("east", "west", "elsewhere")
ROWS = [{"text": text, "School": SCHOOLS[row % 3]} for row, text in enumerate(OTHERS)]


@pytest.fixture(scope="module")
def options(english):
    return f"--model={english}", "--precision=fp32", "--no-cache"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("corpora")


@pytest.fixture(scope="module")
def schools(english):
    """The model scores all of the west's texts higher than any of the east's."""
    ranked = sorted(zip(scores(english, HUMANS), HUMANS, strict=True))
    return {"east": ranked[:100], "west": ranked[100:200], "tiny": ranked[200:203]}


@pytest.fixture(scope="module")
def calibrated(schools, options, folder):
    rows = [
        {"text": text, "School": school, "label": "human"}
        for school, texts in schools.items()
        for _, text in texts
    ]
    unfit = [rows[0]["text"].upper(), "Too short.", GERMAN, ""]
    rows += [rows[0] | {"text": text} for text in unfit]
    rows += [rows[0] | {"text": text, "label": "machine"} for text in OTHERS[:2]]
    corpus = write_csv(folder / "humans.csv", rows)
    file = folder / "schools.json"
    return file, Shell().run(
        "calibrate", corpus, "-o", file, "--by=School", f"--fpr={FPR}", *options
    )


@pytest.fixture(scope="module")
def server(calibrated, options, folder):
    settings = f"--thresholds={calibrated[0]}", "--skip-other-languages", f"--data-root={folder}"
    with Shell().serving(*options, *settings) as process:
        yield process.address


@pytest.fixture(scope="module")
def expected(schools, english):
    """The verdicts of ROWS at a rate."""

    def at(fpr):
        tails = {name: Tail.of(score for score, _ in texts) for name, texts in schools.items()}
        limits = {name: tails[name].threshold(fpr) for name in ("east", "west")}
        limits["elsewhere"] = tails["tiny"].nearest(fpr)
        pairs = zip(scores(english, OTHERS), ROWS, strict=True)
        return ["machine" if s > limits[row["School"]] else "human" for s, row in pairs]

    assert at(FPR) != at(0.4)
    return at


def verdicts(done):
    return [json.loads(line)["verdict"] for line in done.stdout.splitlines()]


def test_calibrate_says_what_it_left_out_and_what_it_promises(calibrated, schools):
    file, done = calibrated
    thresholds = read_thresholds(file)
    assert (thresholds.overall.count, thresholds.by, thresholds.fpr) == (203, "school", FPR)
    assert thresholds.groups["east"].threshold(FPR) == pytest.approx(schools["east"][-10][0])
    assert f"{thresholds.groups['west'].threshold(FPR):.6g}" in done.stdout
    for part in [
        "Left out 6 rows: 2 labelled machine",
        "1 repeating another",
        "1 undecided (another language)",
        "1 with an error",
        "Too few texts in group 'tiny': a rate of 10% needs 9",
        "at most 10%",
    ]:
        assert part in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fpr=0.001"], "needs 999 human texts"),
        (["--by=class"], "no column 'class'"),
        (["--by=score"], "can't be kept as a label"),
        (["-o", "{corpus}"], "one of the inputs"),
        (["-o", "-"], "Give -o a file"),
        (["--fpr=5"], "0.05 for 5%"),
    ],
)
def test_calibrate_writes_nothing_that_it_cannot_stand_by(options, tmp_path, arguments, message):
    corpus, file = write_csv(tmp_path / "in.csv", ROWS), tmp_path / "out.json"
    arguments = [each.format(corpus=corpus) for each in arguments]
    assert (
        message in Shell().run("calibrate", corpus, "-o", file, *options, *arguments, code=2).stderr
    )
    assert not file.exists()


def test_score_judges_by_the_file_here_and_on_a_server(
    calibrated, options, server, expected, folder
):
    corpus = write_csv(folder / "essays.csv", ROWS)
    here = Shell().run("score", corpus, f"--thresholds={calibrated[0]}", *options)
    assert verdicts(here) == expected(FPR)
    assert "one for each school" in here.stderr
    there = Shell().run("score", corpus, f"--server={server}", "--fpr=0.4")
    assert verdicts(there) == expected(0.4)
    assert "false-positive rate of 40%" in there.stderr


def test_a_submitted_job_records_its_rate(server, expected, folder):
    shell, corpus = Shell(MGTSCORE_SERVER=server), write_csv(folder / "essays.csv", ROWS)
    for where in ([], ["--on-server"]):
        job_id = shell.run("jobs", "submit", corpus, "--fpr=0.4", *where).stdout.strip()
        with mgtscore.Client(server) as client:
            status = client.job(job_id).wait()
            assert (status.fpr, status.model.fpr) == (0.4, 0.4)
            assert client.job(job_id).results()["verdict"].to_pylist() == expected(0.4)


@pytest.mark.parametrize("fpr", [None, 0.4])
def test_every_call_of_both_clients_takes_a_rate_and_finds_the_groups(server, expected, fpr):
    async def run():
        async with mgtscore.AsyncClient(server) as client:
            job = await client.submit(ROWS, fpr=fpr)
            await job.wait()
            return await client.score(ROWS, fpr=fpr), await job.results()

    online, table = asyncio.run(run())
    wanted = expected(fpr or FPR)
    assert table["verdict"].to_pylist() == wanted
    with mgtscore.Client(server) as client:
        for results in (online, client.score(ROWS, fpr=fpr), client.stream(iter(ROWS), fpr=fpr)):
            assert [result.verdict for result in results] == wanted


def test_info_has_the_default_rate_its_threshold_and_the_languages(server, calibrated):
    with mgtscore.Client(server) as client:
        model = client.info().model
    assert (model.fpr, model.threshold_by, model.languages) == (FPR, "school", ("en",))
    assert model.threshold == read_thresholds(calibrated[0]).overall.threshold(FPR)


def test_a_server_refuses_a_rate_before_any_work(server):
    with mgtscore.Client(server) as client:
        before = list(client.jobs())
        for call in (client.score, client.submit, lambda *a, **k: list(client.stream(*a, **k))):
            with pytest.raises(InputError, match="needs 999 human texts"):
                call(OTHERS, fpr=0.001)
        assert list(client.jobs()) == before
    with grpc.insecure_channel(server) as channel, pytest.raises(grpc.RpcError) as caught:
        scoring_pb2_grpc.ScoringServiceStub(channel).Score(
            scoring_pb2.ScoreRequest(fpr=0), metadata=authorised(server)
        )
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_skipped_rows_are_counted_and_are_no_failure(server, tmp_path):
    rows = [{"text": text, "label": row % 2} for row, text in enumerate([GERMAN, "", *OTHERS[:4]])]
    with mgtscore.Client(server) as client:
        (german,) = client.score([GERMAN])
        job = client.submit(rows)
        tally = job.wait().tally
        assert job.metrics()["rows"]["without_score"] == 2
    assert german == mgtscore.Result("0", verdict="undecided", reason=german.reason)
    assert (tally.errors, tally.skipped, tally.undecided, tally.encoded) == (1, 1, 1, 4)
    done = Shell().run("score", write_csv(tmp_path / "in.csv", rows[:2]), f"--server={server}")
    assert "Scored 0 of 2" in done.stderr
    assert "0 machine, 0 human, 1 undecided" in done.stderr
    assert "Rows without it get the highest" in done.stderr
