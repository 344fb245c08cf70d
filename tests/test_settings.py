from tests.helpers import run, run_json, write


def test_settings_come_from_the_file_then_the_environment(home, tmp_path):
    path = write(home / ".config/memctl/config.yaml", f"\ufeffStore: {tmp_path}/other\r\nmodel: none\r\n")
    assert run_json("status", env={"MEMCTL_STORE": ""})["store"] == f"{tmp_path}/other"
    assert run_json("status")["store"] == f"{tmp_path}/store" and run_json("status")["model"] is None
    write(path, "model_timeout: soon\n")
    assert "model_timeout" in run("status", status=1).stderr
