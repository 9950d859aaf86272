def test_rows_lists_the_rows_that_contain_all_items(run_command):
    assert run_command("rows", "data.csv", "c", "a").out == "0\n1\n"
