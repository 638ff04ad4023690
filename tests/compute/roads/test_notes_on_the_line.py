from ecoleeway import road_search, road_value

RIGHT_ANGLE = [[400, 400], [4000, 400], [4000, 4000]]
BRIEF = {"paths": 64, "search_paths": 64, "years": 2, "population": 8, "generations": 1}


def test_a_result_says_where_the_drawn_road_was_cut():
    for run in (road_value, road_search):
        result = run("koala", road=RIGHT_ANGLE, settings=BRIEF, device="cpu")
        (note,) = (note for note in result.notes if note.code == "road_strays")
        assert "by 166 m at point 2" in note
