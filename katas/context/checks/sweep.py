"""The generated scenarios of the deep stage, smallest first.

Most scenarios contain something that the learner's code must remove, such as a repeated id, a
secret key or an old message.
"""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from datetime import date
from itertools import permutations, product
from types import SimpleNamespace
from typing import Any

from katas.context.checks.scenario import Account, Chat, Login, Policy, Render, Scrub

FULL_STATE = {
    "customer": "C-7",
    "order_ids": ("B2", "A1"),
    "verified": True,
    "hand_off_reason": "payroll",
    "resolution": "paid",
}
# There are so many ids that a set does not keep them in this order, with any hash seed.
MANY_IDS = tuple(f"O-{7 * n % 23}" for n in range(1, 23))
OMITTED = object()  # Marks a field that an update does not name.


def updates() -> Iterator[Chat]:
    """Updates of an empty state and of a full state. Each field is omitted, set or cleared."""
    fields = [name for name in FULL_STATE if name != "order_ids"]
    for state in ({}, FULL_STATE):
        yield Chat(state, [{}])
        for name, value in product(fields, (" New ", "", True, False, None)):
            yield Chat(state, [{name: value}])
        for row, ids in product(product((OMITTED, "new", None), repeat=4), (OMITTED, [], ["C3"])):
            changes = {"order_ids": ids, **dict(zip(fields, row, strict=True))}
            yield Chat(state, [{name: new for name, new in changes.items() if new is not OMITTED}])
        yield Chat(state, [{"customer": "C-8"}, {"order_ids": ["C3"]}, {"verified": False}, {}])


def order_ids() -> Iterator[Chat]:
    """Zero to two old ids, with every short sequence of new ids, as a list and as a tuple."""
    for old, length, kind in product(((), ("B2",), ("B2", "A1")), range(4), (list, tuple)):
        for new in product(("A1", "B2", "b2", "A", ""), repeat=length):
            yield Chat({"order_ids": old}, [{"order_ids": kind(new)}])
    for split in (0, 2, 20):
        yield Chat({"order_ids": MANY_IDS[:split]}, [{"order_ids": [*MANY_IDS, *MANY_IDS]}])
    yield Chat({"order_ids": MANY_IDS}, [{"verified": True}])


def unknown_fields() -> Iterator[Chat]:
    """A misspelt field or another attribute of State, alone and among valid changes."""
    names = ("verifed", "Customer", "order_id", "customer ", "count", "index", "_fields", "self")
    values: tuple[object, ...] = ("x", None, False, [])
    for name, value in product(names, values):
        yield Chat({}, [{name: value}])
        for row in permutations([(name, value), ("verified", True), ("order_ids", ["A1"])]):
            yield Chat(FULL_STATE, [dict(row)])


VALUES: tuple[Any, ...] = (
    *(None, False, True, 0, 7, 0.5, "", " Card ", "card", '{"card": 1}', b"card"),
    *({}, [], (), {"card"}, ["card"], ("card", 1), [["card", 1]], [2, 1, 2], [None], [{}]),
    date(2030, 1, 2),
)
WRAPPERS: tuple[Callable[[Any], Any], ...] = (
    lambda inner: {"Box": inner},
    lambda inner: [inner],
    lambda inner: (inner,),
    lambda inner: [1, inner, "y"],
    lambda inner: {"card": 0, "a": inner, "b": inner},  # The same object twice.
    lambda inner: [inner, inner],
    lambda inner: OrderedDict(x=inner),
)


def kept_values() -> Iterator[Scrub]:
    """Each kind of value in each container. Then keys that are only similar to a listed key."""
    for value, never in product(VALUES, (["card"], [])):
        yield Scrub(value, never)
        yield Scrub({"card": value}, never)
        yield from (Scrub(wrap(value), never) for wrap in WRAPPERS)
    for key in ("Cards", "car", "card_id", "my card", " card", "x.card", "ard", "", "pin", "p_n"):
        yield Scrub({key: 1, "card": 2}, ["card", "p.n", "p*"])
    yield Scrub({"Id": 1, "id": 2, "ID": 3}, ["card"])
    yield Scrub({"card": {"id": 1}, "copy": {"id": 1}, "password": "x"}, ["card"])


def nestings() -> Iterator[Scrub]:
    """Keys and listed names in each letter case. Then secrets in shallow and deep nested data."""
    for word, kind in product(("card", "api_Key", "clé", "größe"), (list, tuple, set)):
        cases = (word, word.lower(), word.title(), word.swapcase().replace("SS", "ß"))
        for key, listed in product(cases, repeat=2):
            yield Scrub({key: 1, "id": 2}, kind([listed]))
            yield Scrub([{"id": {key: 1}}], kind(["other", listed]))
    secrets = ({"card": 1}, {"card": 1, "CARD": 2, "Pin": 3, "id": 0})
    for depth, secret in product(range(4), secrets):
        for wrappers in product(WRAPPERS if depth < 3 else WRAPPERS[:4], repeat=depth):
            yield Scrub(_nested(secret, wrappers), ("card", "PIN"))
    yield Scrub([{"id": n, "card": n} for n in range(150)], ["card"])
    yield Scrub(_nested(secrets[1], WRAPPERS[:3] * 37), ["card"])


def objects() -> Iterator[Scrub]:
    """A dataclass, a named tuple or an object that can't be scrubbed, in several containers."""
    login, secret = Login("one", "4111"), {"card": "4111"}
    values = [Account("4111", "pro"), login, Account(1, [login, secret]), Login(Account(1, 2), 3)]
    for value in (*values, {login}, SimpleNamespace(**secret), deque([secret])):
        yield Scrub(value, ["card"])
        for wrappers in (*zip(WRAPPERS[:3]), WRAPPERS[:3]):
            yield Scrub(_nested(value, wrappers), ["card"])


def _nested(value: Any, wrappers: Any) -> Any:
    for wrap in wrappers:
        value = wrap(value)
    return value


def chat(*texts: str) -> list[dict[str, Any]]:
    return [{"role": "user", "text": text} for text in texts]


def windows() -> Iterator[Chat]:
    """Each mix of chat length, last_messages and mode. Then chats with unusual messages."""
    for length, last, mode in product(range(6), range(7), ("selective", "full")):
        yield Chat(messages=chat(*"abcde"[:length]), policy=Policy(mode, last))
    roles = ("system", "user", "assistant", "tool", "assistant")
    texts = ("", "x" * 900, "", "x" * 900, "")
    mixed = [{"role": role, "text": texts[n], "at": n} for n, role in enumerate(roles)]
    for messages, last, mode in product(
        (mixed, tuple(mixed), chat("a") * 5, chat(*map(str, range(120)))),
        (0, 1, 4, 110),
        ("selective", "full"),
    ):
        yield Chat(FULL_STATE, messages=messages, policy=Policy(mode, last))


def user_fields() -> Iterator[Chat]:
    """A field in each list of the policy, in chats that mention it or not. Then unusual fields."""
    lists = [(), ("home_city", "absent")]
    chats = [
        chat(),
        chat("My city of home, absent"),
        chat("Home city", "Hi"),
        chat("Hi", "Homely city"),
        chat("Hi", "Home, City?"),
        [*chat("Home city"), {"role": "assistant", "text": "Hi"}],
    ]
    for mode, always, if_relevant, never, messages, last in product(
        ("selective", "full"), lists, lists, [(), ("Home_City",)], chats, (0, 1, 3)
    ):
        policy = Policy(mode, last, always, if_relevant, never)
        yield Chat(user={"home_city": "Oslo", "city": 1}, messages=messages, policy=policy)
    for value, listed in product(VALUES, ("always", "if_relevant")):
        names: dict[str, Any] = {listed: ("plan",)}
        yield Chat(user={"plan": value}, messages=chat("My plan"), policy=Policy(**names))
    # An unlisted field of the user is removed, but a key with the same name elsewhere must stay.
    user = {"a": {"b": 1, "text": 2}, "b": 3, "c": 4, "A": 5, "text": 6, "customer": 7}
    for always, if_relevant in product([(), ("a",), ("B",), ("c", "a"), ("role",)], repeat=2):
        for text in ("a", "c", "a b c"):
            yield Chat(
                FULL_STATE, (), user, chat(text), Policy("selective", 3, always, if_relevant)
            )


def other_modes() -> Iterator[Chat]:
    for mode in ("Selective", "selectve", "FULL", "full ", "summary", ""):
        yield Chat(user={"card": "4111"}, messages=chat(*"abc"), policy=Policy(mode, 1))


def never_everywhere() -> Iterator[Chat]:
    """A forbidden key in each part of the briefing, in both modes and both letter cases."""
    user = {"hi": 1, "wallet": [{"card": "4111", "bank": "N"}], "Pin": 1}
    messages = [{"role": "user", "text": "Hi, my card", "form": {"Card": "4111"}, "pin": 2}] * 2
    keys = ("card", "pin", "bank", "form", "customer", "order_ids", "verified", "text", "role")
    for key, case, mode in product(keys, (str.lower, str.upper), ("selective", "full")):
        policy = Policy(mode, 3, ("wallet", "Pin"), ("hi",), (case(key),))
        yield Chat(FULL_STATE, (), user, messages, policy)
        yield Chat({}, (), user, messages, policy._replace(never=("absent", case(key), "pin")))
    account = Account("4111", [Login("one", "4111")])
    for mode in ("selective", "full"):
        policy = Policy(mode, always=("account",), never=("card",))
        yield Chat(user={"account": account}, policy=policy)
        yield Chat(messages=[{"role": "tool", "text": "", "result": account}], policy=policy)


BRIEFING = {
    "a": {"b": {"c": "deep"}, "0": "zero", "Name": "N", "items": "own", "none": None},
    "text": "hello",
    "list": [{"b": 1}],
    "pair": (1, 2),
    "number": 7,
    "x.y": "dotted",
    "user": {"name": "U"},
    "state": {},
    "é_1": "accent",
}
LITERALS = ("", " ", "\n", "{x}", "{", "}", "{{}}", "{{a b}}", "{{a-b}}", "{0} %s $a \\1", "{{a")
ATTACKS = ("{{b}}", "{{ b }}", "{{missing}}", "{{a}}", "{{c}}", "{b}", "$b", "%s", "{{", "b}}")
MISSING_PATHS = (
    *("b", "name", "Text", "x.y", "nope.b.c", "a.x.c", "a.b.x", "a.b.c.d", "a.name", "a.keys"),
    *("text.upper", "text.h", "text.0", "list.0", "list.b", "pair.0", "number.real", "a.none.x"),
    *("a.", ".a", "a..b", "a.__class__", "state.x", "user.text", "a.text"),
)


def templates() -> Iterator[Render]:
    """Placeholders with different paths, spaces and values. Some values look like placeholders."""
    yield from (Render(text, BRIEFING) for text in LITERALS)
    paths = ("text", "a.b.c", "a.b", "a.0", "a.Name", "a.items", "a.none", "é_1")
    for path, (left, right) in product(paths, (("", ""), (" ", " "), ("", "  "), ("\n", "\t"))):
        yield Render("{{" + left + path + right + "}}", BRIEFING)
    for before, after in product(LITERALS, repeat=2):
        yield Render(before + "{{text}}" + after + "{{ text }}" + before, BRIEFING)
    for value in (*VALUES, r"C:\new \1 \g<0>", "<b>&\"'", "a\nb", "\0", "x" * 5_000):
        yield Render("{{v}}", {"v": value})
        yield Render("<{{a.v}}>", {"a": {"v": value}})
    for (one, other), order in product(product(ATTACKS, repeat=2), ("abc", "cba", "ac")):
        template = "".join("{{" + key + "}}" for key in order)
        yield Render(template, {"a": one, "b": "secret", "c": other})
    long_path = ".".join(["Box"] * 12)
    yield Render("{{" + long_path + "}}", _nested("deep", WRAPPERS[:1] * 12))
    yield Render("{{text}} {{number}} " * 60, BRIEFING)


def missing_paths() -> Iterator[Render]:
    """Each kind of path without a value: alone, after a valid placeholder, and before one."""
    for form, path in product(("{{%s}}", "{{text}} {{ %s }}", "{{%s}} {{a.b.c}}"), MISSING_PATHS):
        yield Render(form % path, BRIEFING)
    yield Render("{{user.name}}", {})


def at_random(st: Any) -> Any:
    """For Hypothesis: mixed nestings of secrets, and user text that looks like a template."""
    keys = st.sampled_from(("card", "Card", "cards", "id"))
    layers = st.lists(st.sampled_from(WRAPPERS), max_size=6)
    values = st.builds(_nested, st.dictionaries(keys, st.sampled_from(VALUES)), layers)
    texts = st.lists(st.sampled_from(("{{", "}}", "a", "b", " ", "\\", "1", "."))).map("".join)
    renders = texts.map(lambda text: Render("{{a}} {{b}}{{a}}", {"a": text, "b": "secret"}))
    return values.map(lambda value: Scrub(value, ["CARD"])) | renders
