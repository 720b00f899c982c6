import json
import statistics

from tests.support.lab import oracle, table, write_task


def test_a_run_from_the_shell(lab, tmp_path):
    folder = write_task(tmp_path / "shell-task", checker="number", answer=42)
    (tmp_path / "answer.txt").write_text("ANSWER: 42")
    assert json.loads(lab.cli("task", "add", folder, "--json").stdout)[0]["id"] == "shell-task"
    run = json.loads(
        lab.cli("run", "open", "shell-task", "-c", "model=m", "-c", "python=3.10", "-c", "n=3", "--json").stdout
    )
    checked = lab.cli("check", "answer.txt", token=run["token"])
    assert (checked.returncode, checked.stdout) == (0, "Passed. 2 checks left.\n")
    invalid = lab.cli("check", "--answer", "\x1b[2Jlots", "--json", token=run["token"])
    assert (invalid.returncode, json.loads(invalid.stdout)["outcome"]) == (1, "invalid")
    final = json.loads(lab.cli("run", "finalize", run["id"], "answer.txt", "--seconds", "2", "--json").stdout)
    assert (final["score"], final["first_score"], final["checks_used"], final["seconds"]) == (1, 1, 1, 2)
    (listed,) = json.loads(lab.cli("run", "list", "--task", "shell-task", "--json").stdout)
    assert listed["configuration"] == {"model": "m", "python": "3.10", "n": 3}
    shown = lab.cli("run", "show", run["id"]).stdout
    assert "invalid" in shown
    assert "\x1b" not in shown


def test_check_refuses_other_tokens_and_files_outside_its_folder(lab, tmp_path):
    run, agent = lab.open(lab.add_number())
    (work := tmp_path / "work").mkdir()
    (tmp_path / "secret").write_text("42")
    (work / "link").symlink_to(tmp_path / "secret")
    for path in ("../secret", "link"):
        done = lab.cli("check", path, token=run.token, cwd=work)
        assert (done.returncode, "outside the working folder" in done.stderr) == (1, True)
    assert "role run" in lab.cli("check", "secret").stderr
    assert agent.describe().checks_left == 3


def test_adding_goes_on_past_a_broken_task_and_fails(lab, tmp_path):
    broken, sound = (
        write_task(tmp_path / "broken", checker="number"),
        write_task(tmp_path / "sound", checker="text", answer="a"),
    )
    done = lab.cli("task", "add", tmp_path / "missing", broken, sound, "--json")
    assert (done.returncode, [task["id"] for task in json.loads(done.stdout)]) == (1, ["sound"])
    assert f"{broken}: task.toml: answer:" in done.stderr


def test_grade_scores_the_whole_reference_with_no_server(tmp_path):
    keys = {"checker": "table", "reference": "key.csv", "id_column": "id", "target": "label", "metric": "accuracy"}
    folder = write_task(tmp_path / "task", {"key.csv": table([0, 1] * 20)}, **keys)
    (answer := tmp_path / "answer.csv").write_text(table([0, 1] * 19 + [0, 0]))
    assert json.loads(oracle("grade", folder, answer, "--json").stdout)["score"] == 0.975
    answer.write_text("id,label\n")
    assert oracle("grade", folder, answer).returncode == 1


def test_validate_names_a_broken_task_with_no_server(tmp_path):
    sound = write_task(tmp_path / "sound", checker="number", answer=1)
    done = oracle("task", "validate", sound, write_task(tmp_path / "broken", checker="number", answer="x"))
    assert (done.returncode, done.stdout) == (1, f"{sound}: ok (number, passed, verdict feedback, 3 checks)\n")
    assert "task.toml: answer:" in done.stderr


def test_an_export_verifies_offline_and_a_cut_one_does_not(fresh_lab, tmp_path):
    fresh_lab.open(fresh_lab.add_number())[1].check(1)
    assert fresh_lab.cli("log", "head", "-o", "head.json").returncode == 0
    assert fresh_lab.cli("log", "verify", "--head", "head.json").returncode == 0
    lines = fresh_lab.cli("log", "export").stdout.splitlines()
    for kept, status in ((lines, 0), (lines[:-1], 1), (lines[1:], 1)):
        (tmp_path / "log.jsonl").write_text("\r\n".join(kept), encoding="utf-8-sig")
        done = oracle("log", "verify", "log.jsonl", "--head", "head.json", cwd=tmp_path)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False)


def test_a_run_is_shown_by_the_start_of_its_id_unless_that_fits_several(fresh_lab):
    task = fresh_lab.add_number()
    ids = [fresh_lab.open(task)[0].id for _ in range(17)]
    assert json.loads(fresh_lab.cli("run", "show", ids[0][:8], "--json").stdout)["run"]["id"] == ids[0]
    shared_digit = statistics.mode(id[0] for id in ids)
    assert "Several runs" in fresh_lab.cli("run", "show", shared_digit).stderr


def test_a_long_list_has_a_line_for_each_item(fresh_lab):
    (fresh_lab.folder / "sums.csv").write_text("answer\n" + "".join(f"{n}\n" for n in range(400)))
    assert fresh_lab.cli("task", "import", "sums.csv", "--checker", "number").returncode == 0
    header, *rows = fresh_lab.cli("task", "list").stdout.splitlines()
    assert {row.split()[0] for row in rows} == {f"sums-{n}" for n in range(400)}
    assert {row.index("number") for row in rows} == {header.index("checker")}


def test_a_token_is_made_used_and_revoked(lab):
    token = json.loads(lab.cli("token", "create", "viewer", "--name", "wall", "--json").stdout)
    assert lab.cli("finding", "list", token=token["token"]).returncode == 0
    assert token["token"] not in lab.cli("token", "list", "--json").stdout
    lab.cli("token", "revoke", token["id"])
    done = lab.cli("finding", "list", token=token["token"])
    assert (done.returncode, done.stderr) == (1, "error: The token is unknown, or was revoked.\n")
