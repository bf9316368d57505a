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


def table(league):
    return [
        (
            each.backend.name,
            *(x and round(x, 6) for x in (each.mean, each.ratio)),
            each.ok,
            each.run,
        )
        for each in league.standings
    ]


@pytest.fixture
def ranked(selection):
    def only_ranking(records, **options):
        chosen = selection(records, **options)
        (ranking,) = rankings(chosen.cases, chosen.baseline)
        return ranking

    return only_ranking


def test_the_mean_is_geometric_over_the_cases_that_are_ok_for_all(ranked):
    records = sized("gpuheap", 10, 10, "exhausted", None) + sized("turnstile", 1, 64, 9e6, 9e6)
    ranking = ranked(records + sized("floor", 1, 1, 1, 1))
    assert table(ranking.reusing) == [("turnstile", 8, 1, 4, 4), ("gpuheap", 10, 1.25, 2, 3)]
    assert (ranking.reusing.common_cases, ranking.all_cases) == (2, 4)


def test_what_never_reuses_stands_apart_and_takes_no_case_from_the_rest(ranked):
    leaky = external()
    leaky["adapter"]["reuses_memory"] = False
    records = sized("bump", 2, "exhausted") + sized("turnstile", 4, 9)
    ranking = ranked(records + [each | leaky for each in sized("theirs", 1, 1)])
    assert table(ranking.reusing) == [("turnstile", 6, 1, 2, 2)]
    assert table(ranking.never_reusing) == [("theirs", 1, 0.25, 2, 2), ("bump", 2, 0.5, 1, 2)]


def test_a_backend_that_is_never_ok_is_listed_but_empties_no_ranking(ranked):
    league = ranked(sized("gpuheap", "timeout") + sized("turnstile", 3)).reusing
    assert table(league) == [("turnstile", 3, 1, 1, 1), ("gpuheap", None, None, 0, 1)]


def test_with_no_case_in_common_nothing_is_ranked(ranked):
    league = ranked(sized("gpuheap", 1, "crashed") + sized("turnstile", "crashed", 3)).reusing
    assert [each.mean for each in league.standings] == [None, None]


@pytest.mark.parametrize(("baseline", "ratios"), [("gpuheap", [0.5, 1]), ("floor", [3, 6])])
def test_ratios_are_to_the_baseline(ranked, baseline, ratios):
    records = sized("floor", 1, 4) + sized("gpuheap", 8, 18) + sized("turnstile", 4, 9)
    league = ranked(records, baseline=baseline).reusing
    assert league.reference.name == baseline
    assert [each.ratio for each in league.standings] == pytest.approx(ratios)


def test_a_mean_carries_the_marks_of_its_own_cases(ranked):
    marked, plain, left_out = sized("turnstile", 1, 2, 3)
    records = [marked | {"message": "a caveat"}, plain, left_out | {"fallback": 1}]
    standings = ranked(records + sized("gpuheap", 5, 5)).reusing.standings
    assert [each.marks for each in standings] == ["‡", ""]


def test_a_strategy_without_a_cache_is_ranked_against_caches_of_every_size(ranked):
    pool, small, large = staging("pool", time=6), staging(time=8), staging(time=2)
    del pool["params"]["lines"]
    large["params"]["lines"] = 64
    assert table(ranked([pool, small, large]).reusing) == [
        ("cache", 4, 1, 2, 2),
        ("pool", 6, 1.5, 2, 2),
    ]


@pytest.mark.parametrize(("of", "cases"), [("heap", 2), ("capacity", 1), (None, 1)])
def test_only_fills_of_the_same_bytes_are_ranked(ranked, of, cases):
    ranking = ranked([latency(fill=0, p50=250, of=of), latency(fill=50, p50=1000, of=of)])
    assert (ranking.all_cases, ranking.unequal_fills) == (cases, 2 - cases)
    assert ranking.reusing.standings[0].mean == pytest.approx(3 if of == "heap" else 1)


def test_the_last_of_a_repeated_case_counts(ranked):
    ranking = ranked(sized("turnstile", "timeout") + sized("turnstile", 3) + sized("gpuheap", 6))
    assert table(ranking.reusing) == [("turnstile", 3, 1, 1, 1), ("gpuheap", 6, 2, 1, 1)]
    assert ranking.has_repeats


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
    assert [row[:2] for row in table(ranked(records).reusing)] == list(expected.items())
