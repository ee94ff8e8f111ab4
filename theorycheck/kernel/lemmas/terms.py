"""Terms: polynomials in atoms, with rational coefficients.

An atom is whatever is not a sum or a product: a symbol, `exp(x)`, `dot(u, v)`, a sum over an
index. Two terms that the laws of a ring make equal are the same term, so those laws need no rule.
A vector or a matrix is a term in which each monomial has one atom of that shape.

Every term has a value, whatever its symbols are: 1/0, log(-1) and a member outside its family are
given one arbitrarily. So a proof may write any term. `reading` adds to the goal that its own terms
are defined, and each law names the conditions that it needs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, cast

from flint import fmpq

from theorycheck.core.errors import LimitError
from theorycheck.kernel.lemmas import work
from theorycheck.kernel.rules import require

MONOMIALS = 200_000
"""The most products of two monomials that one multiplication may form."""
BITS = 100_000
"""The longest coefficient that raising to a power may give."""
DEPTH = 200
"""The deepest nesting of nodes."""


class Node(str):
    """An operation on arguments. As a string it is a digest of those, which orders and compares it.

    The digest begins with the depth of nesting, so a node sorts after all that lie inside it.
    """

    op: str
    args: tuple[Any, ...]
    depth: int
    law: Any = None
    """For a random symbol, how it is drawn. See `chance`."""

    def __new__(cls, op: str, *args: Any, **known: Any) -> Self:
        work.spend(10)
        return cast(Self, _node(cls, op, args, tuple(known.items())))

    def __repr__(self) -> str:
        return f"<{self}>"

    @cached_property
    def inside(self) -> frozenset["Node"]:
        """It, and every node within it."""
        return _union([frozenset([self]), *(node.inside for node in nodes_of(self.args))])

    @cached_property
    def free(self) -> frozenset["Node"]:
        """The variables that no binder within it binds."""
        if self.op == "variable":
            return frozenset([self])
        if self.op in BINDERS:
            index, low, high, body = self.args
            return frozenset(low.free | high.free | (body.free - {index}))
        return _union([node.free for node in nodes_of(self.args)])

    @cached_property
    def random(self) -> bool:
        """Whether a random symbol stands in it, outside every expectation."""
        if self.op in EXPECTATIONS:
            return False
        return self.law is not None or any(node.random for node in nodes_of(self.args))


@lru_cache(maxsize=1 << 16)
def _node(kind: type[Node], op: str, args: tuple[Any, ...], known: tuple[Any, ...]) -> Node:
    """Equal nodes are one object while they are in use, and share what is known of them."""
    depth = 1 + max((node.depth for node in nodes_of(args)), default=0)
    if depth > DEPTH:
        raise LimitError(f"A term is nested deeper than the limit of {DEPTH} levels.")
    work.spend(len(text := repr((op, args, dict(known)))) // 50)
    digest = blake2b(text.encode(), digest_size=20).hexdigest()
    name = args[0] if args and type(args[0]) is str else ""
    node = str.__new__(kind, f"{depth:04}{op} {name} {digest}")
    vars(node).update(known, op=op, args=args, depth=depth)
    return node


EXPECTATIONS = frozenset(("expect", "capped"))
"""Each has one argument, in which it binds every random symbol."""
BINDERS = frozenset(("sum", "prod", "greatest", "all", "any"))
"""Their arguments are an index, its two ends, and the body in which it is bound."""


def _union(sets: list[frozenset[Node]]) -> frozenset[Node]:
    work.spend(sum(map(len, sets)) // 10)
    return frozenset().union(*sets)


def nodes_of(args: Iterable[Any]) -> Iterator[Node]:
    for arg in args:
        if isinstance(arg, Term):
            yield from arg.atoms
        elif isinstance(arg, Node):
            yield arg
        elif isinstance(arg, tuple):
            yield from nodes_of(arg)


class Space(Node):
    """The size of a vector, by the way it is written. Only a declaration can make one."""

    size: "Term"


Shape = tuple[Space, ...]


class Sort(NamedTuple):
    """What is true of an atom whatever the hypotheses."""

    shape: Shape = ()
    whole: bool = False
    positive: bool = False
    """Such an atom may have any rational exponent. Any other has a whole one, above 0."""
    symmetric: bool = False


class Atom(Node):
    sort: Sort = Sort()
    square: "Term | None" = None
    """For a norm or an absolute value, its square as a term in which it does not stand."""

    @cached_property
    def term(self) -> "Term":
        return Term({((self, 1),): fmpq(1)}, self.sort.shape)


Exponent = int | Fraction
Monomial = tuple[tuple[Atom, Exponent], ...]
Rational: TypeAlias = int | fmpq


@lru_cache(maxsize=1 << 16)
def times(left: Monomial, right: Monomial) -> Monomial:
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return tuple(sorted((atom, plain(power)) for atom, power in powers.items() if power))


def plain(power: Exponent) -> Exponent:
    return power.numerator if power.denominator == 1 else power


class Term:
    """A coefficient, never 0, for each monomial. It never changes."""

    _cost: int | None = None

    def __init__(self, parts: Mapping[Monomial, fmpq], shape: Shape = ()) -> None:
        self.parts, self.shape = {m: c for m, c in parts.items() if c}, shape
        if work.is_counted():
            work.spend(1 + self.cost)

    def __iter__(self) -> Iterator[tuple[Monomial, fmpq]]:
        return iter(self._sorted)

    def __len__(self) -> int:
        return len(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and (self.parts, self.shape) == (other.parts, other.shape)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return repr((self._sorted, self.shape))

    @cached_property
    def _hash(self) -> int:
        return hash(tuple((monomial, c.p, c.q) for monomial, c in self))

    @property
    def cost(self) -> int:
        """In units of work: one for each monomial, and more for one that is long."""
        if self._cost is None:
            sizes = [len(m) // 4 + c.height_bits() // 512 for m, c in self.parts.items()]
            self._cost = len(sizes) + sum(sizes)
        return self._cost

    @cached_property
    def _sorted(self) -> list[tuple[Monomial, fmpq]]:
        return sorted(self.parts.items())

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """Those that its monomials multiply, in order."""
        return tuple(sorted({atom for monomial in self.parts for atom, _ in monomial}))

    @cached_property
    def inside(self) -> frozenset[Node]:
        return _union([atom.inside for atom in self.atoms])

    @cached_property
    def free(self) -> frozenset[Node]:
        return _union([atom.free for atom in self.atoms])

    @property
    def random(self) -> bool:
        return any(atom.random for atom in self.atoms)

    @property
    def value(self) -> fmpq | None:
        """The number that it is, if it is one."""
        return None if self.shape or self.atoms else self.parts.get((), fmpq(0))

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is one."""
        return self.atoms[0] if len(self.atoms) == 1 and self == self.atoms[0].term else None

    @cached_property
    def whole(self) -> bool:
        """Whether it is plainly a whole number."""
        return not self.shape and all(
            c.q == 1 and all(a.sort.whole and isinstance(k, int) and k > 0 for a, k in monomial)
            for monomial, c in self.parts.items()
        )

    def __add__(self, other: "Term | Rational") -> "Term":
        return total([self, other if isinstance(other, Term) else number(other)])

    def __sub__(self, other: "Term | Rational") -> "Term":
        return self + -other

    def __rsub__(self, other: Rational) -> "Term":
        return -self + other

    def __neg__(self) -> "Term":
        return self * -1

    def __mul__(self, other: "Term | Rational") -> "Term":
        if not isinstance(other, Term):
            return Term({m: c * other for m, c in self.parts.items()}, self.shape)
        require(not (self.shape and other.shape), "only a number can multiply")
        if len(self) * len(other) > MONOMIALS:
            raise LimitError(f"A product passes the limit of {MONOMIALS:,} terms.")
        if work.is_counted():
            work.spend(self.cost * other.cost)
        parts: dict[Monomial, fmpq] = {}
        for left, a in self.parts.items():
            for right, b in other.parts.items():
                both = times(left, right)
                parts[both] = parts[both] + a * b if both in parts else a * b
        return Term(parts, self.shape or other.shape)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Rational) -> "Term":
        return self.__mul__(1 / fmpq(other))

    def __pow__(self, count: int) -> "Term":
        require(count >= 0 and not self.shape, "only a number has powers, from 0 up")
        if count * sum(max(c.height_bits() - 1, 0) for c in self.parts.values()) > BITS:
            raise LimitError(f"A power passes the limit of {BITS:,} binary digits.")
        if count < 2:
            return self if count else ONE
        half = self ** (count // 2)
        return half * half * self if count % 2 else half * half


def number(value: Rational | Fraction) -> Term:
    return Term({(): fmpq(value.numerator, value.denominator)})


def single(monomial: Monomial, coefficient: Rational = 1) -> Term:
    shape = next((atom.sort.shape for atom, _ in monomial if atom.sort.shape), ())
    return Term({monomial: fmpq(coefficient)}, shape)


ZERO, ONE = number(0), number(1)


def total(terms: Iterable[Term], shape: Shape | None = None) -> Term:
    """`shape` is that of a sum of no terms."""
    parts: dict[Monomial, fmpq] = {}
    for term in terms:
        shape = term.shape if shape is None else shape
        require(term.shape == shape, "the terms of a sum differ in shape")
        if work.is_counted():
            work.spend(term.cost)
        for monomial, c in term.parts.items():
            parts[monomial] = parts[monomial] + c if monomial in parts else c
    return Term(parts, shape or ())


def product(factors: Iterable[Term]) -> Term:
    found = ONE
    for factor in factors:
        found = factor if found is ONE else found * factor
    return found


def require_numbers(*terms: Term) -> None:
    require(not any(term.shape for term in terms), "a number is needed, not a vector or a matrix")


def require_whole(*terms: Term) -> None:
    require(all(term.whole for term in terms), "a whole number is needed")


def variable(name: str, *, whole: bool = True) -> Atom:
    """A number that stands for any, such as the index of an induction."""
    return Atom("variable", name, whole, sort=Sort(whole=whole))


Maker = TypeVar("Maker", bound=Callable[..., Any])
MAKERS: dict[str, Callable[..., Any]] = {}
"""For each operation, what builds it from its arguments, checks them, and normalises it."""


def makes(op: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        MAKERS[op] = maker
        return maker

    return register
