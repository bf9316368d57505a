"""Applies --only, --baseline and --label to the cases that were read."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from plots import labels
from plots.figures.charts import KINDS
from plots.model import Backend, Case, Input, InputError, Results, Run
from plots.settings import key_of

BACKEND, FIGURE = "backend", "figure"
# In the order in which a bare name is looked up.
_ATTRIBUTES: Mapping[str, Callable[[Case], str]] = {
    BACKEND: lambda case: case.backend.name,
    "workload": lambda case: case.workload,
    "mode": lambda case: case.mode,
    "executor": lambda case: case.device.executor,
    "device": lambda case: case.device.name,
}
_AMOUNT = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?) ?([kmgt]?)(?:i?b)?")
_THOUSANDS = re.compile(r"(?<=[=,])[0-9]{1,3}(,[0-9]{3})*(,0[0-9]{2}|\.000)([,.][0-9]{3})*(?=,|$)")
_SYNONYMS = {"allocator": BACKEND, "strategy": BACKEND}


class Selection(NamedTuple):
    runs: Sequence[Run]
    cases: Sequence[Case]
    baseline: Backend | None
    # Empty for all.
    figures: Collection[str]
    # As given, and the number of cases before it.
    only: Sequence[str]
    total: int


def select(
    results: Results, only: Sequence[str], baseline: str | None, renames: Sequence[str]
) -> Selection:
    """Labels and numbers the cases in place."""
    cases = results.cases
    if renames:
        _label(results, renames)
    _number_and_pair(cases)
    reference = None if baseline is None else _baseline(baseline, cases)
    wanted = _wanted(only, cases)
    figures = wanted.pop(FIGURE, set())
    if reference and BACKEND in wanted and not reference.is_floor:
        wanted[BACKEND].add(reference.name)
    kept = {
        case for case in cases if all(_value(case, key) in values for key, values in wanted.items())
    }
    if not kept:
        raise InputError("--only: no case has all of these")
    kept |= {case.floor for case in kept if case.floor}
    chosen = [case for case in cases if case in kept]
    return Selection(results.runs, chosen, reference, figures, only, len(cases))


def _number_and_pair(cases: Sequence[Case]) -> None:
    """Counts the repeats of each case, and gives it the same case with no reclaimer."""

    def identity(case: Case, *ignored: str) -> object:
        return key_of(case, *ignored), case.device, case.backend, case.mode, case.placement

    seen: Counter[object] = Counter()
    for case in (each for each in cases if not each.is_floor):
        seen[key := identity(case)] += 1
        case.occurrence = seen[key]
    leaking = {identity(case, "reclaimer"): case for case in cases if case.leaks}
    for case in cases:
        if "reclaimer" in case.params and not case.leaks:
            case.leaking = leaking.get(identity(case, "reclaimer"))


def _value(case: Case, key: str) -> str | None:
    if key in _ATTRIBUTES:
        return _ATTRIBUTES[key](case)
    value = case.params.get(key)
    if isinstance(value, Input):
        return Path(value.path).name
    return None if value is None else str(value)


def _wanted(only: Sequence[str], cases: Sequence[Case]) -> dict[str, set[str]]:
    """The values that each key may have."""
    if not only:
        return {}
    known = {key: {read(case) for case in cases} for key, read in _ATTRIBUTES.items()}
    known[FIGURE] = set(KINDS)
    bare = list(known)
    for case in cases:
        for name in case.params.keys() - bare:
            known.setdefault(name, set()).add(_value(case, name) or "")

    wanted: dict[str, set[str]] = defaultdict(set)
    for argument in only:
        keys = bare
        if grouped := _THOUSANDS.search(argument):
            raise InputError(f"--only: write '{grouped[0]}' without thousands separators")
        for item in argument.split(","):
            name, is_keyed, value = item.rpartition("=")
            if is_keyed:
                name = _SYNONYMS.get(_folded(name), name)
                keys = _find("--only", name, known, "parameter")
            value = value.strip()
            for key in keys:
                found = _matches(value, known[key]) or _matches(_in_full(value, key), known[key])
                if found:
                    wanted[key].update(found)
                    break
            else:
                noun = keys[0] if len(keys) == 1 else "backend, workload, mode or figure"
                raise _unknown("--only", value, [each for key in keys for each in known[key]], noun)
    return dict(wanted)


def _in_full(text: str, key: str) -> str:
    """`100k`, `4KiB` and `2^20` as records have them."""
    base = 1024 if key == "heap" or key.endswith("size") else 1000

    def number(part: str) -> str:
        if power := re.fullmatch(r"2\^([0-9]{1,2})", part):
            return str(1 << int(power[1]))
        if found := _AMOUNT.fullmatch(part.lower()):
            exact = Fraction(found[1]) * base ** ("", *"kmgt").index(found[2])
            # The driver rounds 7.2GiB down to a byte.
            return str(int(exact) if base == 1024 and exact >= 1 << 20 else exact)
        return part

    return text if key in _ATTRIBUTES else "-".join(map(number, text.split("-")))


def _folded(name: str) -> str:
    """So that cudaMalloc, bump+debr and Per_Warp are understood, but 16-4096 is not 164096."""
    return re.sub(r"(?<![0-9])[-_+ ]|[-_+ ](?![0-9])", "", name.lower())


def _matches(name: str, choices: Collection[str]) -> list[str]:
    return [name] if name in choices else [c for c in choices if _folded(c) == _folded(name)]


def _find(option: str, name: str, choices: Collection[str], noun: str) -> list[str]:
    if found := _matches(name, choices):
        return found
    raise _unknown(option, name, choices, noun)


def _unknown(option: str, name: str, choices: Collection[str], noun: str) -> InputError:
    nearest = difflib.get_close_matches(name, sorted(choices), n=1, cutoff=0.4)
    hint = f"; the nearest is '{nearest[0]}'" if nearest else ""
    return InputError(f"{option}: these results have no {noun} '{name}'{hint}")


def _baseline(name: str, cases: Sequence[Case]) -> Backend:
    backends = {case.backend for case in cases}
    shown = {each: labels.unmarked_backend(each, backends) for each in backends}
    found = _find("--baseline", name, {*shown.values(), *(each.name for each in backends)}, BACKEND)
    named = [each for each in backends if shown[each] in found]
    named = named or [each for each in backends if each.name in found]
    if len(named) > 1:
        choices = " or ".join(sorted(f"'{shown[each]}'" for each in named))
        raise InputError(f"--baseline: '{name}' may mean {choices}")
    return named[0]


def _label(results: Results, renames: Sequence[str]) -> None:
    files = {run.file.resolve() for run in results.runs}
    names = {case.backend.name for case in results.cases}
    by_file: dict[Path, str] = {}
    by_name: dict[str, str] = {}
    for label in renames:
        name, _, text = label.partition("=")
        if not name or not text.strip():
            raise InputError(f"--label: '{label}' is not NAME=TEXT")
        if Path(name).resolve() in files and name not in names:
            by_file[Path(name).resolve()] = text
        else:
            by_name |= dict.fromkeys(_find("--label", name, names, "backend or file"), text)
    shown = [by_name.get(name, name) for name in names]
    for text in by_name.values():
        if shown.count(text) > 1:
            raise InputError(f"--label: two backends would be called '{text}'")

    tags = [by_file.get(run.file.resolve(), "") for run in results.runs]
    places = {tag: place for place, tag in enumerate(dict.fromkeys(tags))}
    for case in results.cases:
        case.file_label = tag = tags[case.run]
        case.backend = case.backend._replace(label=by_name.get(case.backend.name, ""))
        if not case.is_floor:
            case.backend = case.backend._replace(tag=tag, tag_place=places[tag])
