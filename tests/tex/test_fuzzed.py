import runpy
from pathlib import Path

FUZZER = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "fuzz_import.py"))


def test_damaged_input_is_read_or_refused_and_a_reading_keeps_its_value():
    counts = FUZZER["fuzz"](0, lambda done: done < 90)
    assert {job for job, how in counts if how == "read"} == {"paper", "foreign", "by_value"}
    assert [job for job, how in counts if how == "failed"] == []
