import pytest

from made_up import capacity, external, latency, reclaim, record, staging
from plots.report.ranking import rankings


def sized(allocator, *times):
    """A case for each time; a text is a status, and None a case that was not run."""
    return [
        record(allocator, 1, params={"size": str(size)}, status=time)
        if isinstance(time, str)
        else record(allocator, time, params={"size": str(size)})
        for size, time in enumerate(times, 1)
        if time is not None
    ]


def table(ranking):
    """Each row has the name, the place, the mean, the ratio and the number of failures."""
    return [
        (backend.name, place, *(x and round(x, 6) for x in (mean, ratio)), len(failures))
        for backend, place, failures, mean, ratio, *_ in ranking.standings
    ]


@pytest.fixture
def ranked(selection):
    def only_ranking(records, **options):
        chosen = selection(records, **options)
        (ranking,) = rankings(chosen.cases, chosen.baseline)
        return ranking

    return only_ranking


def test_the_mean_is_geometric(ranked):
    ranking = ranked(sized("gpuheap", 10, 10) + sized("turnstile", 1, 64) + sized("floor", 1, 1))
    assert table(ranking) == [("turnstile", 1, 8, 1, 0), ("gpuheap", 2, 10, 1.25, 0)]


@pytest.mark.parametrize("status", ["exhausted", "timeout", "crashed", "unsupported"])
def test_a_failure_counts_against_its_allocator_and_takes_no_case_from_others(ranked, status):
    records = sized("gpuheap", 1, status) + sized("turnstile", 4, 100) + sized("scatter", 4, 400)
    assert table(ranked(records)) == [
        ("turnstile", 1, 20, 1, 0),
        ("scatter", 2, 40, 2, 0),
        ("gpuheap", 3, None, 0.25, 1),
    ]


def test_failing_the_slowest_case_gains_nothing(ranked):
    records = sized("gpuheap", 2, 20, "timeout") + sized("scatter", "timeout", 10, 1000)
    assert [row[:2] for row in table(ranked(records))] == [("scatter", 1), ("gpuheap", 2)]


def test_each_group_that_shares_cases_is_ranked_over_all_of_them(cases):
    records = sized("turnstile", 1, 4, 16, 5) + sized("scatter", 2, 8, 32) + sized("gpuheap", 3)
    wide, narrow = rankings(cases(records), None)
    assert table(wide) == [("turnstile", 1, 4, 1, 0), ("scatter", 2, 8, 2, 0)]
    assert [row[2] for row in table(narrow)] == [1, 2, 3]
    assert (len(wide.cases), len(narrow.cases)) == (3, 1)


def test_what_is_no_fault_of_an_allocator_is_no_failure(ranked):
    records = sized("gpuheap", 1, "out-of-memory", "unsupported")
    ranking = ranked(records + sized("turnstile", 2, 2, "unsupported"))
    assert table(ranking) == [("gpuheap", 1, 1, 1, 0), ("turnstile", 2, 2, 2, 0)]


def test_what_never_reuses_memory_takes_no_place(ranked):
    leaky = external()
    leaky["adapter"]["reuses_memory"] = False
    records = sized("bump", 2, "exhausted") + sized("turnstile", 4, 9)
    assert table(ranked(records + [each | leaky for each in sized("theirs", 1, 1)])) == [
        ("turnstile", 1, 6, 1, 0),
        ("theirs", None, 1, 0.166667, 0),
        ("bump", None, None, 0.5, 1),
    ]


def test_an_allocator_that_is_never_ok_comes_last_with_no_place(ranked):
    ranking = ranked(sized("gpuheap", "timeout") + sized("turnstile", 3))
    assert table(ranking) == [("turnstile", 1, 3, 1, 0), ("gpuheap", None, None, None, 1)]


def test_equals_share_a_place(ranked):
    ranking = ranked(sized("gpuheap", 3) + sized("turnstile", 3) + sized("scatter", 4))
    assert [each.place for each in ranking.standings] == [1, 1, 3]


@pytest.mark.parametrize(("baseline", "ratios"), [("gpuheap", [0.5, 1]), ("floor", [3, 6])])
def test_ratios_are_to_the_baseline(ranked, baseline, ratios):
    records = sized("floor", 1, 4) + sized("gpuheap", 8, 18) + sized("turnstile", 4, 9)
    ranking = ranked(records, baseline=baseline)
    assert ranking.reference.name == baseline
    assert [each.ratio for each in ranking.standings] == pytest.approx(ratios)


def test_a_mean_carries_the_marks_of_its_own_cases(ranked):
    marked, plain, left_out = sized("turnstile", 1, 2, 3)
    records = [marked | {"message": "a caveat"}, plain, left_out | {"fallback": 1}]
    standings = ranked(records + sized("gpuheap", 5, 5)).standings
    assert [each.marks for each in standings] == ["‡", ""]


def test_a_strategy_without_a_cache_is_ranked_against_caches_of_every_size(ranked):
    pool, small, large = staging("pool", time=6), staging(time=8), staging(time=2)
    del pool["params"]["lines"]
    large["params"]["lines"] = 64
    assert table(ranked([pool, small, large])) == [
        ("cache", 1, 4, 1, 0),
        ("pool", 2, 6, 1.5, 0),
    ]


def test_a_strategy_without_a_cache_meets_only_the_caches_of_its_own_setting(ranked):
    records = [staging(name, tiles) for tiles in (8, 64) for name in ("malloc", "pool", "cache")]
    for made in records:
        if made["params"]["strategy"] == "cache":
            made["params"]["lines"] = made["params"]["tiles"] // 2
        else:
            del made["params"]["lines"]
    ranking = ranked(records)
    assert (len(ranking.cases), len(ranking.standings)) == (2, 3)


@pytest.mark.parametrize(("of", "cases"), [("heap", 2), ("capacity", 1), (None, 1)])
def test_only_fills_of_the_same_bytes_are_ranked(ranked, of, cases):
    ranking = ranked([latency(fill=0, p50=250, of=of), latency(fill=50, p50=1000, of=of)])
    assert len(ranking.cases) == cases
    assert ranking.standings[0].mean == pytest.approx(3 if of == "heap" else 1)


def test_the_last_of_a_repeated_case_counts(ranked):
    ranking = ranked(sized("turnstile", "timeout") + sized("turnstile", 3) + sized("gpuheap", 6))
    assert table(ranking) == [("turnstile", 1, 3, 1, 0), ("gpuheap", 2, 6, 2, 0)]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([latency("gpuheap", p50=500), latency(p50=250)], {"turnstile": 1, "gpuheap": 2}),
        ([capacity("gpuheap", [0.0]), capacity(fills=[0.5])], {"turnstile": 0.5, "gpuheap": 0}),
        ([reclaim(time=3), reclaim(time=300, reclaimer="none")], {"turnstile": 3}),
        ([staging("pool", time=6), staging("cache", time=3)], {"cache": 3, "pool": 6}),
        ([record(time=3), record(time=300, message="profiled: x")], {"ouroboros": 3}),
    ],
)
def test_each_workload_is_ranked_by_its_own_answer(ranked, records, expected):
    assert [row[:3:2] for row in table(ranked(records))] == list(expected.items())
