"""What every release since 0.2.0 stored of its tuned rules' decisions."""

import json

import cuelang


def check_decisions(stored, name):
    """The rules decide on their table as the release that tuned them did."""
    expected = json.loads((stored / "results.json").read_text())[name]
    rules, tokens = stored / "tuned" / name, stored / "tables" / f"{name}.csv"
    scores = cuelang.evaluate(rules, tokens).as_json()
    assert scores["accuracy"] == expected["accuracy"]
    assert [cue["fired"] for cue in scores["cues"]] == expected["fired"]
    assert cuelang.classify(rules, tokens).predicted.tolist() == expected["predicted"].split()
