"""index.html in headless Chromium, and the commands that it gives."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from made_up import (
    A100,
    CHURN,
    CPU,
    H100,
    capacity,
    external,
    grid,
    latency,
    program,
    record,
    with_costs,
    write,
)
from plots import cli
from plots.load import read_results
from plots.notes import CPU_NOTE
from plots.report import table
from plots.select import select

RECORDS = [
    record("floor", 6),
    record("turnstile", 900),
    record("ouroboros", 1500, fallback=1),
    record("gpuheap", 3, status="exhausted", message="9 requests got null"),
    record("bump", 30),
    record("turnstile", 60, workload="churn", params=CHURN),
    record("gpuheap", workload="churn", params=CHURN, status="timeout", message="in churn"),
]


@pytest.fixture(scope="module")
def browser():
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("needs the packages chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    # The sandbox does not start in a container, and the browser has no business on the network.
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1280,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some records, away from the files written with it."""

    def opened(records, runs=(H100,), options=("--only", "figure=callback")):
        results = write(tmp_path, records, runs)
        status = cli.main([str(results), "-o", str(tmp_path / "out"), "--format=html", *options])
        # Most tests ask for a figure that their records do not make, to save drawing.
        assert status == (cli.NO_FIGURE if "figure=callback" in options else 0)
        browser.get((tmp_path / "out/index.html").rename(tmp_path / "alone.html").as_uri())

    yield opened
    assert browser.get_log("browser") == []


def rows(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])]"
        ".map((row) => [...row.cells].map((cell) => cell.textContent))",
        f"{selector} tr",
    )


def column(browser, name):
    headings, *cases = rows(browser, "#table")
    return [case[headings.index(name)] for case in cases]


def click_heading(browser, name):
    browser.find_element(By.XPATH, f"//table[@id='table']//button[.='{name}']").click()


def test_the_page_has_its_figures_in_it_and_fits_the_window(browser, show):
    show(RECORDS, options=())
    widths = browser.execute_script("return [...document.images].map((each) => each.naturalWidth)")
    assert len(widths) == 2
    assert all(widths)
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    for scrolling in ("document.documentElement", "document.getElementById('table').parentNode"):
        assert browser.execute_script(f"return {scrolling}.scrollWidth <= {scrolling}.clientWidth")


def test_the_first_kinds_of_figure_lead_and_the_rest_are_folded(browser, show):
    records = [with_costs(record(params={"size": size})) for size in ("16", "64")]
    show([capacity(), *records, record(params={"lanes": 1})], options=())
    figures = browser.find_elements(By.CSS_SELECTOR, "section:first-of-type details")
    assert [(each.text.split("(")[1], bool(each.get_attribute("open"))) for each in figures] == [
        *((f"{name})", True) for name in ("size", "comparison", "costs")),
        *((f"{name})", False) for name in ("capacity", "cold-warm")),
    ]
    assert (column(browser, "Alloc")[1], column(browser, "Free")[1]) == ("60 µs", "30 µs")


def test_it_names_the_machine_ranks_the_backends_and_lists_every_failure(browser, show):
    device = H100["device"] | {"driver": "13.0", "memory_bytes": 80 << 30}
    device |= {"uuid": "GPU-12ab", "architecture": "compute_90", "clock_step_us": 0.032}
    run = {"commit": "f" * 40 + "-dirty", "host": "node7", "build_type": "Debug"}
    show(RECORDS, [H100 | run | {"device": device, "stopped_early": True}])
    machines = browser.find_element(By.ID, "machines").text
    for fact in ("H100 80GB HBM3, 132 SMs", "80 GiB", "driver 13.0", "f-dirty", "stopped early"):
        assert fact in machines
    for fact in ("host node7", "Debug · compute_90", "clock step 32 ns", "GPU-12ab"):
        assert fact in machines
    times = "\N{MULTIPLICATION SIGN}"
    assert rows(browser, "#rankings article:first-child tbody") == [
        ["1", "turnstile", "900 µs", f"1{times}", "none"],
        ["2", "ouroboros*", "1.5 ms†", f"1.67{times}", "none"],
        ["", "gpuheap*", "", "", "1 exhausted"],
        ["", "bump (never reuses memory)", "30 µs", f"0.0333{times}", "none"],
    ]
    failures = [(row[2], row[-1]) for row in rows(browser, "#failures tbody")]
    assert failures == [("gpuheap*", "in churn"), ("gpuheap*", "9 requests got null")]


def test_a_caveat_marks_its_case_s_numbers_and_a_floor_s_the_ratios_to_it(browser, show):
    records = [
        record("floor", 6, message="the GPU was throttled", disturbances=["throttled"]),
        record("turnstile", 12, message="alloc drifts by +40% as the rounds go on"),
        record("scatter", 18),
    ]
    show(records, options=["--only", "figure=callback", "--baseline", "floor"])
    twice, thrice = (f"{ratio}\N{MULTIPLICATION SIGN}‡" for ratio in (2, 3))
    ranked = [row[2:4] for row in rows(browser, ".ranking tbody")]
    assert ranked == [["12 µs‡", twice], ["18 µs", thrice]]
    assert column(browser, "Warm time") == ["6 µs‡", "12 µs‡", "18 µs"]
    assert column(browser, "\N{MULTIPLICATION SIGN} floor") == ["", twice, thrice]


def test_an_old_fill_is_of_capacity_so_it_is_not_ranked_and_is_run_again_as_such(browser, show):
    show([latency(fill=90, of=None)])
    assert rows(browser, ".ranking") == []
    assert "Not ranked: 1 result whose fill" in browser.find_element(By.ID, "rankings").text
    assert "--fill 90 --fill-of capacity" in column(browser, "Command")[0]


def test_kinds_of_device_are_ranked_apart(browser, show):
    runs = [H100, A100, CPU, H100 | {"device": H100["device"] | {"sms": 16}}]
    show([record(time=3 * 10**run, run=run) for run in range(4)], runs)
    assert [row[2] for row in rows(browser, ".ranking tbody")] == ["3 µs", "30 µs", "3 ms"]
    assert column(browser, "Warm time") == ["3 µs", "30 µs", "", "3 ms"]


def test_the_cpu_executor_has_verdicts_and_is_ranked_only_by_space(browser, show):
    show([*RECORDS, latency(), capacity(), capacity("gpuheap", [0.95] * 3)], [CPU], options=())
    assert "verdicts_churn" in browser.find_element(By.ID, "figures").text
    ranked = [row[:3] for row in rows(browser, ".ranking tbody")]
    assert ranked == [["1", "gpuheap*", "95%"], ["2", "turnstile", "90%"]]
    assert CPU_NOTE in browser.find_element(By.ID, "rankings").text
    assert not re.search(r"\d [nµm]?s\b", browser.find_element(By.TAG_NAME, "body").text)


def test_the_table_sorts_by_value_with_no_time_last(browser, show):
    show(RECORDS)
    rising = ["6 µs", "30 µs", "60 µs", "900 µs", "1.5 ms†"]
    click_heading(browser, "Warm time")
    assert column(browser, "Warm time") == [*rising, "", ""]
    click_heading(browser, "Warm time")
    assert column(browser, "Warm time") == [*reversed(rising), "", ""]
    click_heading(browser, "Backend")
    assert column(browser, "Backend")[:3] == ["bump", "floor", "gpuheap*"]


def test_the_table_filters_by_words_and_by_menus(browser, show):
    show(RECORDS)
    browser.find_element(By.ID, "search").send_keys("GPUheap  per-thread")
    assert column(browser, "Status") == ["exhausted", "timeout"]
    Select(browser.find_element(By.NAME, "Workload")).select_by_visible_text("churn")
    assert column(browser, "Message") == ["in churn"]
    assert browser.find_element(By.ID, "count").text == "1 of 7 cases"
    assert "-a gpuheap -w churn" in column(browser, "Command")[0]


def test_a_long_table_sorts_all_its_cases_and_shows_them_in_parts(browser, show):
    show(grid(["bump"], ["per-thread"], [("churn", {"size": str(size)}) for size in range(150)]))
    for _ in range(2):
        click_heading(browser, "Size")
    sizes = column(browser, "Size")
    assert (len(sizes), sizes[0]) == (200, "149 B")
    more = browser.find_element(By.ID, "more")
    more.click()
    assert (len(column(browser, "Size")), more.is_displayed()) == (300, False)


def test_names_and_messages_stay_text(browser, show):
    odd = "</script><!--<b id=x>&amp;\"'$(a) é"
    run = H100 | {"device": {"name": odd, "driver": odd}, "argv": [odd], "version": odd}
    names = {"workload": odd, "mode": odd, "params": {odd: odd}, **external(odd)}
    failed = record(odd + "\ud800", status=odd, message=odd, **names)
    show([record(odd, **names), failed], [run], ["--only", "comparison"])
    assert browser.find_elements(By.TAG_NAME, "b") == []
    assert browser.execute_script("return document.images[0].naturalWidth")
    assert rows(browser, "#failures tbody")[0][-1] == odd
    assert rows(browser, "#rankings tbody")[0][1] == odd + "§"
    command = browser.find_element(By.CSS_SELECTOR, "td.command").text
    assert shlex.split(command).count(odd) == 4


def commands(path):
    chosen = select(read_results([path]), [], None, [])
    return [table.command(case, chosen.runs[case.run]) for case in chosen.cases]


def test_a_command_keeps_the_run_s_sampling_but_not_its_outputs(tmp_path):
    run = H100 | {"argv": ["bench", "--timeout=600", "--json", "old.json", "--samples", "6"]}
    assert commands(write(tmp_path, [record()], [run])) == [
        "gpumalloc-bench --executor gpu -a ouroboros -w alloc-free -m per-thread -s 64 -t 100000 "
        "--block 256 --lanes 32 --heap 8589934592 --seed 1 --timeout 600 --samples 6"
    ]


def test_a_command_has_the_sampling_that_a_sweep_s_grid_gave(tmp_path, driver):
    defaults = {"executor": "cpu", "allocator": "bump", "threads": 64, "heap": "1M", "samples": 2}
    grids = [{"size": 16}, {"size": 32, "samples": 3}, {"size": 48, "max-time": 0.01}]
    (tmp_path / "s.json").write_text(json.dumps({"defaults": defaults, "grids": grids}))
    sweep = [driver, "sweep", "s.json", "--timeout", "90s", "--json", "out.json", "--resume"]
    for shard in ("0/2", "1/2"):
        subprocess.run([*sweep, "--shard", shard], cwd=tmp_path, check=True, timeout=300)
    endings = {
        (shlex.split(command)[10], command.partition("--seed 1 ")[2])
        for command in commands(tmp_path / "out.json")
    }
    assert endings == {
        ("16", "--timeout 90s --samples 2"),
        ("32", "--timeout 90s --samples 3"),
        ("48", "--timeout 90s --max-time 0.01"),
    }


def test_a_program_is_run_again_by_the_command_of_its_run(tmp_path):
    run = H100 | {"argv": ["build/bench", "program", "--input", "in", "--", "./app", "a b"]}
    (command,) = commands(write(tmp_path, [program()], [run]))
    assert command == "gpumalloc-bench program --input in -- ./app 'a b'"


def test_a_command_has_its_case_s_processes(tmp_path):
    run = H100 | {"argv": ["bench", "--processes", "2"]}
    found = commands(write(tmp_path, [record(), record(effort={"processes": "5"})], [run]))
    assert [each.partition("--seed 1 ")[2] for each in found] == ["--processes 2", "--processes 5"]


def test_a_file_cannot_add_other_options_to_a_command(tmp_path):
    (command,) = commands(write(tmp_path, [record(effort={"json": "notes", "samples": "$(x)"})]))
    assert command.endswith("--seed 1 --samples '$(x)'")


@pytest.mark.parametrize(
    "options",
    [
        "-w all -t 64 --heap 4M --seed 7",
        "-w churn -m per-warp,async -s 16-64 --block 8x4 --blocks-per-sm 1 --heap 4M",
        "-w churn --app-sms 2 -t 64 --heap 4M --profile",
        "-t 64 --heap 4M --size-histogram 'my $mix.csv'",
    ],
)
def test_each_command_runs_its_case_and_no_other(tmp_path, driver, options):
    def run(command):
        environment = os.environ | {"PATH": f"{driver.parent}:{os.environ['PATH']}"}
        command += " --quiet --json run.json"
        subprocess.run(command, shell=True, cwd=tmp_path, env=environment, check=True, timeout=300)
        kept = ("allocator", "workload", "mode", "params", "status")
        results = json.loads((tmp_path / "run.json").read_bytes())["results"]
        return [{key: each[key] for key in kept} for each in results]

    (tmp_path / "my $mix.csv").write_text("size,count\n16,9\n100,1\n")
    first = run(f"gpumalloc-bench --executor cpu -a turnstile --samples 1 {options}")
    for case, command in zip(first, commands(tmp_path / "run.json"), strict=True):
        *floors, again = run(command)
        assert again == case
        assert all(each["allocator"] == "floor" for each in floors)
