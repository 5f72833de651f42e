"""Does for scripts/test-api what cargo-semver-checks cannot.

    public_api.py CRATE RELEASED TODAY OUT

RELEASED and TODAY are folders of rustdoc's JSON. For each, this writes into OUT a description of
CRATE in which the items that it re-exports from our other crates look like its own. Then it exits
with 1 if a released function, field, constant or trait implementation is gone or has other types.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = Any


def renumber(value: Json, new_id: Callable[[int], int]) -> Json:
    """Replaces every id. In the parts of an item that this is used on, all numbers are ids."""
    if isinstance(value, dict):
        return {key: renumber(inner, new_id) for key, inner in value.items()}
    if isinstance(value, list):
        return [renumber(inner, new_id) for inner in value]
    return new_id(value) if type(value) is int else value


def ids_in(value: Json) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from ids_in(inner)


def merge(folder: Path, name: str) -> Json:
    """Adds the items of all our crates to one. Only those that it re-exports can be reached."""
    crates = {file.stem: json.loads(file.read_bytes()) for file in sorted(folder.glob("*.json"))}
    merged = {**crates[name], "index": {}, "paths": {}, "external_crates": {}}
    ids: dict[object, int] = {}
    crate_ids = dict.fromkeys(crates, 0)
    for owner, crate in crates.items():

        def new_id(old: int, owner: str = owner, crate: Json = crate) -> int:
            # An item's path and kind are the same in every crate that mentions it.
            summary = crate["paths"].get(str(old))
            identity = (*summary["path"], summary["kind"]) if summary else (owner, old)
            return ids.setdefault(identity, len(ids))

        new_crate_id = {0: 0}
        for old, other in crate["external_crates"].items():
            new = new_crate_id[int(old)] = crate_ids.setdefault(other["name"], len(crate_ids))
            if new != 0:
                merged["external_crates"][new] = other
        for old, summary in crate["paths"].items():
            crate_id = new_crate_id[summary["crate_id"]]
            merged["paths"][new_id(int(old))] = {**summary, "crate_id": crate_id}
        for item in crate["index"].values():
            crate_id = new_crate_id[item["crate_id"]]
            is_described_by_its_owner = crate_id == 0 and item["crate_id"] != 0
            if not is_described_by_its_owner:
                parts = {key: item[key] for key in ("id", "inner", "links", "visibility")}
                item = {**item, **renumber(parts, new_id), "crate_id": crate_id}
                merged["index"][item["id"]] = item
        if owner == name:
            merged["root"] = new_id(crate["root"])
    return merged


def public_items(crate: Json, path: str, item: Json) -> Iterator[tuple[str, Json]]:
    """Yields the item, and all below it that another crate can name, with their paths."""
    yield path, item
    ((kind, inner),) = item["inner"].items()
    if kind not in ("module", "struct", "enum", "variant", "trait", "impl"):
        return
    # The fields of a struct or a variant are the only ids in its `kind`.
    below = [inner.get(key) for key in ("items", "variants", "impls", "kind")]
    for child in (crate["index"][id] for id in ids_in(below)):
        if implementation := child["inner"].get("impl"):
            if implementation["trait"] is None:
                yield from list(public_items(crate, path, child))[1:]
            elif not implementation["is_synthetic"] and implementation["blanket_impl"] is None:
                yield path, child
        elif child["visibility"] not in ("public", "default"):
            continue
        elif use := child["inner"].get("use"):
            if target := crate["index"].get(use["id"]):
                name = path if use["is_glob"] else f"{path}::{use['name']}"
                yield from public_items(crate, name, target)
        else:
            yield from public_items(crate, f"{path}::{child['name']}", child)


def signatures(crate: Json, name: str) -> set[tuple[str, str]]:
    """Gives each public path with its types, spelt so that moving a type changes nothing."""
    items = list(public_items(crate, name, crate["index"][crate["root"]]))
    public_names = {item["id"]: path.rpartition("::")[2] for path, item in items}

    # A struct may gain type parameters with defaults. Old programs mean those defaults.
    structs = {item["id"]: item["inner"].get("struct") for _, item in items}
    parameters = {id: struct["generics"]["params"] for id, struct in structs.items() if struct}
    defaults = {
        id: {
            p["name"]: default for p in own if (default := p["kind"].get("type", {}).get("default"))
        }
        for id, own in parameters.items()
    }
    default_of = {name: default for own in defaults.values() for name, default in own.items()}

    def spell(value: Json) -> Json:
        if isinstance(value, list):
            return [spell(inner) for inner in value]
        if not isinstance(value, dict):
            return value
        if value.get("generic") in default_of:
            return spell(default_of[value["generic"]])
        if "path" in value:
            own_name = crate["paths"].get(value["id"], {"path": [value["path"]]})["path"][-1]
            arguments = spell(value["args"])
            usual = [{"type": spell(type_)} for type_ in defaults.get(value["id"], {}).values()]
            if arguments == {"angle_bracketed": {"args": usual, "constraints": []}}:
                arguments = None
            return [public_names.get(value["id"], own_name), arguments]
        return {key: spell(inner) for key, inner in value.items()}

    found = set()
    for path, item in items:
        match item["inner"]:
            case {"function": {"sig": signature}}:
                types = [[type_ for _, type_ in signature["inputs"]], signature["output"]]
            case (
                {"struct_field": types}
                | {"constant": {"type": types}}
                | {"assoc_const": {"type": types}}
                | {"type_alias": {"type": types}}
            ):
                pass
            # The compiler derives this unstable marker by itself, and no program can name it.
            case {"impl": {"trait": trait, "for": implementor}} if trait["path"] != "TrivialClone":
                types = [trait, implementor]
                path = f"{path}: {spell(trait)[0]}"
            case _:
                continue
        found.add((path, json.dumps(spell(types))))
    return found


def main(name: str, released: str, today: str, out: str) -> int:
    sides = {"released": merge(Path(released), name), "today": merge(Path(today), name)}
    for side, crate in sides.items():
        Path(out, f"{side}.json").write_text(json.dumps(crate))
    promised = signatures(sides["released"], name)
    broken = sorted({path for path, _ in promised - signatures(sides["today"], name)})
    for path in broken:
        print(f"gone, or with other types: {path}")
    print(f"{len(promised)} released signatures, {len(broken)} broken")
    return 1 if broken or not promised else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
