import tomllib

from ecoleeway import examples, road_search, road_value

RIGHT_ANGLE = [[400, 400], [4000, 400], [4000, 4000]]
BRIEF = {"paths": 64, "search_paths": 64, "years": 2, "population": 8, "generations": 1}


def test_a_result_says_where_the_drawn_road_was_cut():
    for run in (road_value, road_search):
        result = run("koala", road=RIGHT_ANGLE, settings=BRIEF, device="cpu")
        (note,) = (note for note in result.notes if note.code == "road_strays")
        assert "by 166 m at point 2" in note


def test_a_crossing_beyond_the_roads_end_is_not_dropped_in_silence():
    document = tomllib.loads(examples()["koala"])
    document["road"] = {"points": [[400, 400], [1400, 400]], "crossings": [500, 1500]}
    value = road_value(document, settings={"paths": 64, "years": 2})
    (note,) = (note for note in value.notes if note.code == "measures_beyond_the_end")
    assert note.facts["count"] == 1 and value.to_dict()["wildlife_crossings"] == [500]
