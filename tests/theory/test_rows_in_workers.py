"""A long sheet is shared among the cores, with the results that each row has alone."""

import theorycheck as tc
from theorycheck.theory import rows


def test_workers_give_each_rows_own_check(tmp_path, monkeypatch):
    lines = [f"r{k},{k},8,4000,1,1,4,0.1,{20 * k},0.001,0.05" for k in range(20, 200, 10)]
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("\n".join(["name,n,T,d,R,P,alpha,beta,mu,eta,delta", *lines]))
    monkeypatch.setattr(rows, "_WORTH_WORKERS", 10)
    found = tc.check_all(sheet).rows
    alone = [row.setting and tc.check(row.setting).to_json() for row in rows.load_settings(sheet)]
    assert [row.check and row.check.to_json() for row in found] == alone
    assert {row.outcome for row in found} == {"fails", "error"}
